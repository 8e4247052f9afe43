package wire

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// A provider is one whose other endpoints are told from an agent's tools by who is asked, or how.
type provider struct {
	wire, title string // of its calls that mishap does not understand
	instead     string
	gets        func(request *event.Request, host, path string) bool
	// inputs are the path segments under which it keeps a prompt's parts. Storing one twice harms nothing.
	inputs []string
}

var providers = []provider{
	{"anthropic-other", "Anthropic", "the Messages API", isAnthropic, []string{"files"}},
	{
		"gemini-other", "Gemini", "generateContent, or an interaction with a model that is not in the background",
		isGoogle, []string{"files", "cachedContents"},
	},
	{"bedrock-other", "Bedrock", "Converse or InvokeModel", isBedrock, nil},
}

func isAnthropic(request *event.Request, host, _ string) bool {
	return host == "api.anthropic.com" || request.Header.Get("Anthropic-Version") != ""
}

func isGoogle(request *event.Request, host, path string) bool {
	if strings.HasSuffix(path, "/interactions") && request.Header.Get("X-Goog-Api-Key") != "" {
		return true
	}
	return host == "generativelanguage.googleapis.com" ||
		strings.Contains(request.Header.Get("X-Goog-Api-Client"), "google-genai-sdk")
}

func isBedrock(_ *event.Request, host, _ string) bool {
	service, rest, _ := strings.Cut(strings.Replace(host, "-fips.", ".", 1), ".")
	return (service == "bedrock-runtime" || service == "bedrock-agent-runtime") &&
		strings.HasSuffix(rest, ".amazonaws.com")
}

// ProviderCall gives the wire and class of a call to Anthropic, Gemini or Bedrock that is no model call.
// The class is empty for a call that goes to none of them, or that plainly only reads.
func (t *Threads) ProviderCall(request *event.Request) (wire string, class event.Class) {
	if t.holdsInteraction(request) {
		return GeminiStore, event.Protocol
	}
	if request.Method == http.MethodGet {
		return "", ""
	}
	path := pathOf(request.URL)
	_, host, _ := strings.Cut(path, "://")
	host, _, _ = strings.Cut(host, "/")
	for _, p := range providers {
		if !p.gets(request, host, path) || IsProviderRead(request.URL, request.Body) {
			continue
		}
		if slices.ContainsFunc(p.inputs, func(input string) bool { return strings.Contains(path+"/", "/"+input+"/") }) {
			return "", event.Read
		}
		return p.wire, event.Protocol
	}
	return "", ""
}

func unsupportedElsewhere(request *event.Request) *event.Doubt {
	for _, p := range providers {
		if p.wire == request.Wire {
			return &event.Doubt{
				Code: event.CodeUnsupportedWire, Subject: request.Wire,
				Reason: request.Name + " is a call to " + p.title + " that mishap does not understand",
				Remedy: "Use " + p.instead + ". If this call is one of the agent's tools, give it a class. " +
					`In mishap.yaml, under tools: {name: "` + request.Name + `", class: write}`,
			}
		}
	}
	return nil
}
