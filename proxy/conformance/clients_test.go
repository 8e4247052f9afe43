package conformance

import (
	"net/http"
	"slices"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// An api is one wire, as its SDKs use it.
type api struct {
	mode           string // each client has it, and MODE-stream
	plain, streams sample
	// Its words for a finish with tool calls, without any, and at the token limit.
	calls, stop, length string
	reasons             bool // its SDKs show the text of the model's reasoning
}

// A sample is a request like the one that the clients send.
type sample struct{ url, body string }

var (
	chat = &api{
		"chat", sample{"/v1/chat/completions", `{"model":"m","messages":[]}`},
		sample{"/v1/chat/completions", `{"model":"m","messages":[],"stream":true,"stream_options":{"include_usage":true}}`},
		"tool_calls", "stop", "length", false,
	}
	responses = &api{
		"responses", sample{"/v1/responses", `{"model":"m","input":"hi"}`},
		sample{"/v1/responses", `{"model":"m","input":"hi","stream":true}`},
		"completed", "completed", "incomplete", true,
	}
	messages = &api{
		"messages", sample{"/v1/messages", `{"model":"m","messages":[]}`},
		sample{"/v1/messages", `{"model":"m","messages":[],"stream":true}`},
		"tool_use", "end_turn", "max_tokens", true,
	}
	generate = &api{
		"generate", sample{"/v1beta/models/m:generateContent", `{"contents":[]}`},
		sample{"/v1beta/models/m:streamGenerateContent?alt=sse", `{"contents":[]}`},
		"STOP", "STOP", "MAX_TOKENS", true,
	}
	interact = &api{
		"interact", sample{"/v1beta/interactions", `{"model":"m","input":"hi"}`},
		sample{"/v1beta/interactions", `{"model":"m","input":"hi","stream":true}`},
		"requires_action", "completed", "incomplete", true,
	}
	invoke = &api{
		"invoke", sample{"/model/m/invoke", `{"anthropic_version":"v","messages":[]}`},
		sample{"/model/m/invoke-with-response-stream", `{"anthropic_version":"v","messages":[]}`},
		"tool_use", "end_turn", "max_tokens", true,
	}
	converse = &api{
		"converse", sample{"/model/m/converse", `{"messages":[]}`}, sample{"/model/m/converse-stream", `{"messages":[]}`},
		"tool_use", "end_turn", "max_tokens", true,
	}
)

// A client is one SDK on one API.
type client struct {
	language language
	name     string
	*api
	// framework marks one that is built on an API. It gets the plain answers, without faults.
	framework bool
	waits     bool // it obeys Retry-After, and reports its pauses
	loops     bool // it has MODE-loop, which answers the model's calls
}

var clients = []client{
	{language: node, name: "openai", api: chat, waits: true},
	{language: node, name: "openai", api: responses, waits: true, loops: true},
	{language: node, name: "anthropic", api: messages, waits: true, loops: true},
	{language: node, name: "gemini", api: generate, loops: true},
	{language: node, name: "gemini", api: interact, loops: true},
	{language: node, name: "bedrock", api: converse},
	{language: node, name: "vercel", api: chat, framework: true, waits: true},
	{language: node, name: "vercel", api: responses, framework: true, waits: true, loops: true},
	{language: node, name: "langchain", api: chat, framework: true},
	{language: node, name: "langchain", api: responses, framework: true},
	{language: python, name: "openai", api: chat},
	{language: python, name: "openai", api: responses},
	{language: python, name: "anthropic", api: messages},
	{language: python, name: "gemini", api: generate},
	{language: python, name: "anthropic", api: invoke},
	{language: python, name: "gemini", api: interact},
	{language: python, name: "bedrock", api: converse},
}

// A form is a client that asks for a stream, or does not.
type form struct {
	client
	mode    string
	sample  sample
	request *wire.Request
	encoder wire.Encoder
}

// forms leaves out the wires that mishap can only read.
func forms(t *testing.T) (all []form) {
	for _, c := range clients {
		for i, s := range []sample{c.plain, c.streams} {
			request, ok := wire.Recognize(s.url, []byte(s.body))
			if !ok {
				t.Fatalf("not recognised: %+v", s)
			}
			if encoder, ok := request.Codec.(wire.Encoder); ok {
				all = append(all, form{c, c.mode + []string{"", "-stream"}[i], s, request, encoder})
			}
		}
	}
	return all
}

func (f form) row(name string, response wire.Response, check func(*testing.T, seen)) row {
	return row{language: f.language, Client: f.name, Mode: f.mode, name: name, serve: always(response), check: check}
}

// finish is the client's word for how a whole answer ended.
func (c client) finish(answer *event.Answer) string {
	words := []string{c.calls, c.stop, c.length}
	if c.name == "vercel" {
		words = []string{"tool-calls", "stop", "length"}
	}
	switch {
	case answer.Finish == event.FinishLength:
		return words[2]
	case len(answer.Calls) > 0:
		return words[0]
	}
	return words[1]
}

// model serves the calls that a client makes to a model.
func model(t *testing.T, respond func(*wire.Request) wire.Response) func(*http.Request, []byte) wire.Response {
	return func(r *http.Request, body []byte) wire.Response {
		request, ok := wire.Recognize(r.URL.String(), body)
		if !ok {
			t.Errorf("not recognised: %s %s", r.URL, body)
			return wire.Response{Status: http.StatusNotFound}
		}
		return respond(request)
	}
}

func encode(t *testing.T, request *wire.Request, answer *event.Answer) wire.Response {
	response, err := request.Codec.(wire.Encoder).EncodeAnswer(request, answer)
	if err != nil {
		t.Errorf("encoding %+v: %v", answer, err)
	}
	return response
}

// withIDs gives an answer new ids, as the model's stand-in does.
func withIDs(request *wire.Request, answer event.Answer, seed uint64) *event.Answer {
	answer.ID, answer.Calls, answer.Items = request.NewID(wire.AnswerID, seed), slices.Clone(answer.Calls), nil
	for i := range answer.Calls {
		answer.Calls[i].ID = request.NewID(wire.CallID, seed*100+uint64(i))
	}
	return &answer
}
