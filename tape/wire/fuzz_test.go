package wire_test

import (
	"net/http"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const rpc = `{"jsonrpc":"2.0",`

func FuzzRequest(f *testing.F) {
	for _, c := range conversations {
		f.Add(c.url, []byte(c.body))
	}
	f.Add("/responses", []byte(`{"model":"m","conversation":"c","input":[{"id":"msg_1"},{"role":"user"}]}`))
	f.Add("/mcp", []byte(rpc+`"id":1,"method":"tools/call","params":{"name":"f"}}`))
	f.Fuzz(readRequest)
}

// readRequest also answers what it recognises, and expects the answer back.
func readRequest(t *testing.T, url string, body []byte) {
	wire.IsProviderRead(url, body)
	wire.RecognizeTool(&event.Request{Method: "POST", Body: body})
	request, ok := wire.Recognize(url, body)
	if !ok {
		return
	}
	var threads wire.Threads
	answer := withIDs(request, refunds, 1)
	threads.Remember(request, answer)
	threads.Resolve(request)
	request.History()
	if _, speaks := request.Codec.(wire.Encoder); speaks {
		got, _ := request.Codec.DecodeAnswer(bodyOf(encode(t, request, answer)))
		equal(t, answer.Calls, got.Calls)
	}
}

func FuzzReply(f *testing.F) {
	for _, c := range replies {
		f.Add([]byte(c.body))
	}
	for _, form := range forms {
		request := recognize(f, form.url, form.body)
		f.Add(bodyOf(encode(f, request, withIDs(request, refunds, 1))))
		f.Add(bodyOf(request.Codec.(wire.Encoder).EncodeFailure(request, wire.Failure{Problem: wire.RateLimited, Wait: 1, Form: wire.WaitBody})))
	}
	f.Add([]byte(sse(rpc + "\ndata:" + `"id":1,"result":{"tools":[{"name":"f"}]}}`)))
	f.Fuzz(readReply)
}

func readReply(t *testing.T, body []byte) {
	for _, name := range []string{"openai-chat", "openai-responses", "anthropic", "gemini", "bedrock"} {
		codec, _ := wire.Lookup(name)
		if answer, ok := codec.DecodeAnswer(body); ok != (answer != nil) {
			t.Errorf("%s gave %v, %v", name, answer, ok)
		}
	}
	if wait := wire.DecodeFailure(429, http.Header{"Retry-After": {string(body)}}, body, noon).Wait; wait < 0 {
		t.Errorf("wait %v", wait)
	}
	call := &event.Request{Wire: "mcp", Body: []byte(rpc + `"id":7,"method":"tools/call"}`)}
	reply := &event.Reply{Chunks: []event.Chunk{{Data: body}}}
	wire.ResultOf(call, reply)
	wire.ProtocolOf(call).Readdress(call, reply)
	wire.ProtocolOf(call).Rewrite(reply, "text", "")
	for _, spans := range wire.Deltas(body) {
		end := 0
		for _, span := range spans {
			if span.Start <= end || span.End < span.Start || span.End >= len(body) || body[span.Start-1] != '"' || body[span.End] != '"' {
				t.Fatalf("%v is not the inside of a later string", span)
			}
			end = span.End
		}
	}
}

func TestDeepNestingDoesNotExhaustTheStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(32 << 20))
	for _, c := range [][2]string{
		{`{"x":`, `[`},
		{`{"model":"m","messages":[],"tools":[`, `{"function":`},
		{`{"model":"m","messages":[{"content":[`, `{"toolUse":`},
		{`data: {"choices":[{"delta":{"tool_calls":[`, `{"function":`},
	} {
		body := []byte(c[0] + strings.Repeat(c[1], 1<<20/len(c[1])) + "\n\n")
		readReply(t, body)
		readRequest(t, "/messages", body)
		readRequest(t, "/chat/completions", body)
	}
}
