package command

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// modelVariables are where the SDKs look for a model's address.
var modelVariables = []string{
	"OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_BASE_URL", "AZURE_API_BASE",
	"ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE",
	"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GEMINI_BASE_URL", "GEMINI_API_BASE",
	"OLLAMA_HOST", "OLLAMA_BASE_URL", "OLLAMA_API_BASE", "OPENROUTER_BASE_URL", "OPENROUTER_API_BASE",
	"GROQ_BASE_URL", "GROQ_API_BASE", "TOGETHER_BASE_URL", "DEEPSEEK_API_BASE", "MISTRAL_BASE_URL", "XAI_API_BASE",
	"CO_API_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
}

// modelKeys get a placeholder when a tape has none, because SDKs refuse to start without a key.
var modelKeys = []string{
	"OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
	"OPENROUTER_API_KEY", "GROQ_API_KEY", "TOGETHER_API_KEY", "DEEPSEEK_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY", "CO_API_KEY",
}

// hasModelKey reports whether a tape shows the environment that its agent had, as a recording does.
func hasModelKey(header *tape.Header) bool {
	return slices.ContainsFunc(modelKeys, func(name string) bool { return header.Placeholders[name] != "" })
}

// A provider says how to point its SDKs at a tape that names no variable.
type provider struct {
	wire, host string
	variables  []string
	endpoints  []string // what follows the base URL
	versioned  string
}

var providers = []provider{
	{"openai", "api.openai.com", []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}, []string{"/chat/completions", "/responses"}, ""},
	{"anthropic", "api.anthropic.com", []string{"ANTHROPIC_BASE_URL"}, []string{"/v1/messages"}, "/v1"},
	{"gemini", "generativelanguage.googleapis.com", []string{"GOOGLE_GEMINI_BASE_URL"}, []string{"/v1beta/models/", "/v1/models/"}, ""},
}

// base is the provider's base URL on a tape. It is empty unless there is just one.
func (p provider) base(events []event.Event) (base string) {
	var atHome bool
	for i := range events {
		request := events[i].Request
		if request == nil {
			continue
		}
		atHome = atHome || strings.HasPrefix(request.URL, "https://"+p.host)
		for _, endpoint := range p.endpoints {
			if before, _, ok := strings.Cut(request.URL, endpoint); ok && strings.HasPrefix(request.Wire, p.wire) {
				if strings.Contains(request.Header.Get("User-Agent"), "ai-sdk/") {
					before += p.versioned // Vercel's SDK counts the version as part of the base
				}
				if base != "" && base != before {
					return ""
				}
				base = before
			}
		}
	}
	if atHome && !strings.HasPrefix(base, "https://"+p.host) {
		return ""
	}
	return base
}
