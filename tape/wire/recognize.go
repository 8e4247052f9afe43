package wire

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Chat comes last, since it alone also takes a path that it does not know.
var codecs = []Codec{anthropic{}, responses{}, gemini{}, interactions{}, bedrock{}, OpenAIChat}

// Lookup finds a codec by its name.
func Lookup(name string) (Codec, bool) {
	for _, codec := range codecs {
		if codec.Name() == name {
			return codec, true
		}
	}
	return nil, false
}

// Recognize decodes a call to a model. It goes by the end of the path and the
// shape of the body, never by the host, so that gateways work.
func Recognize(url string, body []byte) (*Request, bool) {
	for _, codec := range codecs {
		if request, ok := codec.DecodeRequest(url, body); ok {
			return request, true
		}
	}
	return nil, false
}

// providerReads pairs the end of a path with members that its body must have.
var providerReads = []struct {
	ending  string
	members []string
}{
	{"/count_tokens", []string{"messages"}},
	{"/count-tokens", []string{"input"}},
	{"/count-tokens:rawPredict", []string{"messages"}},
	{"/responses/input_tokens", nil},
	{"/responses/compact", nil},
	{"/embeddings", []string{"input"}},
	{"/moderations", []string{"input", "model"}},
	{"/v1/moderations", []string{"input"}},
	{"/rerank", []string{"query", "documents"}},
	{"/tokenize", []string{"model"}},
	{"/embed", []string{"model"}},
	{"/api/embeddings", []string{"model"}},
	{"/api/show", []string{"model"}},
	{":countTokens", nil},
	{":computeTokens", nil},
	{":embedContent", nil},
	{":batchEmbedContents", nil},
	{":predict", []string{"instances"}},
	{"/invoke", []string{"inputText"}},
	{"/retrieve", []string{"retrievalQuery"}},
	{"/retrieveAndGenerate", []string{"input"}},
	{"/retrieveAndGenerateStream", []string{"input"}},
	{"/rerank", []string{"queries", "sources"}},
	{"/guardrail-checks/invoke", nil},
	{"/apply", []string{"source", "content"}}, // a guardrail of Bedrock's
	// Models behind an API that has no codec. Asking them twice harms nothing.
	{"/completions", []string{"prompt"}},
	{"/v1/complete", []string{"prompt", "max_tokens_to_sample"}},
	{"/images/generations", []string{"prompt"}},
	{"/v1/images/edits", nil},
	{"/v1/images/variations", nil},
	{"/audio/speech", []string{"input", "voice"}},
	{"/v1/audio/transcriptions", nil},
	{"/v1/audio/translations", nil},
	{"/api/chat", []string{"model", "messages"}},
	{"/api/generate", []string{"model", "prompt"}},
	{"/v2/chat", []string{"model", "messages"}},
}

// IsProviderRead reports whether a POST that is no model call asks a provider
// for something that changes nothing: a token count, embeddings, a moderation.
func IsProviderRead(url string, body []byte) bool {
	path := pathOf(url)
	for _, read := range providerReads {
		if strings.HasSuffix(path, read.ending) && !slices.ContainsFunc(read.members, func(member string) bool {
			return !gjson.Get(view(body), member).Exists()
		}) {
			return true
		}
	}
	_, action := bedrockAction(path)
	return strings.HasPrefix(action, "invoke") // a model whose body has no codec
}

// pathOf drops the query. It does not parse, since a recording's URL may be invalid.
func pathOf(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return strings.TrimSuffix(strings.ReplaceAll(url, "%3A", ":"), "/")
}

// chatParameters are the usual members of a chat request.
var chatParameters = []string{
	"model", "messages", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls",
	"temperature", "top_p", "n", "seed", "stop", "max_tokens", "max_completion_tokens",
	"presence_penalty", "frequency_penalty", "response_format", "reasoning_effort", "user",
}

// isBareChat reports whether a body is a chat request and nothing more, as
// sent to a gateway with a path of its own. Any other member may mean a tool
// that stores a conversation, and that write must not pass for a model call.
func isBareChat(url string, body []byte) bool {
	root := object(body)
	for key := range root.Keys() {
		if !slices.Contains(chatParameters, key.Str) {
			return false
		}
	}
	return root.Get("model").Type == gjson.String && !IsProviderRead(url, body) &&
		root.Get("messages.0.role").Exists() && !root.Get("tools.0.input_schema").Exists()
}
