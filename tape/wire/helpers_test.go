package wire_test

import (
	"bytes"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

type reporter interface {
	Helper()
	Errorf(string, ...any)
	Fatalf(string, ...any)
}

// A form is one way to ask an encoder for an answer.
type form struct{ name, url, body string }

var forms = []form{
	{"chat", "/v1/chat/completions", `{"model":"m","messages":[]}`},
	{"chat stream", "/v1/chat/completions", `{"model":"m","messages":[],"stream":true,"stream_options":{"include_usage":true}}`},
	{"responses", "/v1/responses", `{"model":"m","input":"hi"}`},
	{"responses stream", "/v1/responses", `{"model":"m","input":"hi","stream":true}`},
	{"anthropic", "/v1/messages", `{"model":"m","messages":[]}`},
	{"anthropic stream", "/v1/messages", `{"model":"m","messages":[],"stream":true}`},
	{"gemini", "/v1beta/models/m:generateContent", `{"contents":[]}`},
	{"gemini stream", "/v1beta/models/m:streamGenerateContent?alt=sse", `{"contents":[]}`},
	{"gemini array", "/v1beta/models/m:streamGenerateContent", `{"contents":[]}`},
	{"interactions", "/v1beta/interactions", `{"model":"m","input":"hi"}`},
	{"interactions stream", "/v1beta/interactions", `{"model":"m","input":"hi","stream":true}`},
	{"converse", "/model/m/converse", `{"messages":[]}`},
	{"converse stream", "/model/m/converse-stream", `{"messages":[]}`},
	{"invoke Claude", "/model/m/invoke", `{"anthropic_version":"v","messages":[]}`},
	{"invoke Claude stream", "/model/m/invoke-with-response-stream", `{"anthropic_version":"v","messages":[]}`},
	{"invoke Nova stream", "/model/m/invoke-with-response-stream", `{"messages":[{"content":[{"text":"hi"}]}]}`},
}

func recognize(t reporter, url, body string) *wire.Request {
	t.Helper()
	request, ok := wire.Recognize(url, []byte(body))
	if !ok {
		t.Fatalf("not recognised: %s %s", url, body)
	}
	return request
}

func encode(t reporter, request *wire.Request, answer *event.Answer) wire.Response {
	response, err := request.Codec.(wire.Encoder).EncodeAnswer(request, answer)
	if err != nil {
		t.Errorf("encoding %+v: %v", answer, err)
	}
	return response
}

func withIDs(request *wire.Request, answer event.Answer, seed uint64) *event.Answer {
	answer.ID, answer.Calls = request.NewID(wire.AnswerID, seed), slices.Clone(answer.Calls)
	for i := range answer.Calls {
		answer.Calls[i].ID = request.NewID(wire.CallID, seed*100+uint64(i))
	}
	return &answer
}

func bodyOf(response wire.Response) []byte { return bytes.Join(response.Chunks, nil) }

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func equal[T any](t reporter, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

const said = "Refunding “A100” <now> & \"then\"\nmore 💸."

var refunds = event.Answer{Finish: event.FinishStop, Text: said, Input: 12, Output: 34, Calls: []event.ToolCall{
	{Name: "refund", Arguments: `{"order":"A100","amount":49.99}`}, {Name: "refund", Arguments: `{}`},
}}
