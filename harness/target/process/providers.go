package process

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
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
	"OPENAI_API_KEY",
	"AZURE_OPENAI_API_KEY",
	"ANTHROPIC_API_KEY",
	"GEMINI_API_KEY",
	"GOOGLE_GENERATIVE_AI_API_KEY",
	"OPENROUTER_API_KEY",
	"GROQ_API_KEY",
	"TOGETHER_API_KEY",
	"DEEPSEEK_API_KEY",
	"MISTRAL_API_KEY",
	"XAI_API_KEY",
	"CO_API_KEY",
}

// libraryKeys are read by libraries that refuse to start without them, though the agent's own code never names them.
var libraryKeys = []string{
	"GOOGLE_API_KEY", "AZURE_API_KEY", "COHERE_API_KEY", "FIREWORKS_API_KEY", "CEREBRAS_API_KEY", "PERPLEXITY_API_KEY",
	"VOYAGE_API_KEY", "TAVILY_API_KEY", "SERPAPI_API_KEY", "SERPER_API_KEY", "EXA_API_KEY", "FIRECRAWL_API_KEY",
	"PINECONE_API_KEY", "RESEND_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
}

// hasModelKey reports whether a tape shows the environment that its agent had, as a recording does.
func hasModelKey(header *tape.Header) bool {
	return slices.ContainsFunc(modelKeys, func(name string) bool { return header.Placeholders[name] != "" })
}

// setModelKeys gives an offline agent the keys that it had when recorded, since it may choose its provider by them.
func (a *agent) setModelKeys(env environment, header *tape.Header) {
	if header.KnowsKeys && len(a.Live) == 0 {
		for _, name := range modelKeys {
			_, isConfigured := a.Env[name]
			switch {
			case header.Placeholders[name] != "" || isConfigured:
			case a.dotenv.Loaded[name] != "":
				env[name] = "" // or the agent would load it
			default:
				delete(env, name)
			}
		}
	}
	if hasModelKey(header) {
		return
	}
	needed := modelKeys
	if header.KnowsKeys ||
		slices.ContainsFunc(modelKeys, func(name string) bool { return a.dotenv.Loaded[name] != "" }) {
		needed = keysSent(a.recorded(header))
	}
	for _, name := range needed {
		if env[name] == "" && (header.KnowsKeys || a.dotenv.Loaded[name] == "") {
			env[name] = redact.Placeholder(name)
		}
	}
}

// keysSent names the keys of the providers that an agent signed in to, wherever it had them from.
func keysSent(events []event.Event) (names []string) {
	for _, p := range providers {
		if slices.ContainsFunc(events, func(e event.Event) bool {
			return e.Request != nil && strings.HasPrefix(e.Request.Wire, p.wire) &&
				e.Request.Header.Get(p.keyHeader) != ""
		}) {
			names = append(names, p.key)
		}
	}
	return names
}

// A provider says how to point its SDKs at a tape that names no variable.
type provider struct {
	wire, host string
	variables  []string
	endpoints  []string // what follows the base URL
	versioned  string
	// key is the variable that its SDKs send in keyHeader.
	key, keyHeader string
}

var providers = []provider{
	{
		wire: "openai", host: "api.openai.com", variables: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
		endpoints: []string{"/chat/completions", "/responses"}, key: "OPENAI_API_KEY", keyHeader: "Authorization",
	},
	{
		wire: "anthropic", host: "api.anthropic.com", variables: []string{"ANTHROPIC_BASE_URL"},
		endpoints: []string{"/v1/messages"}, versioned: "/v1", key: "ANTHROPIC_API_KEY", keyHeader: "X-Api-Key",
	},
	{
		wire: "gemini", host: "generativelanguage.googleapis.com", variables: []string{"GOOGLE_GEMINI_BASE_URL"},
		endpoints: []string{"/v1beta/models/", "/v1/models/"}, key: "GEMINI_API_KEY", keyHeader: "X-Goog-Api-Key",
	},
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
