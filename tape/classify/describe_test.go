package classify_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape"
	. "github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func rpc(method, params string) *event.Request {
	return Request("POST stdio://shop/", `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`)
}

func rpcResult(result string) *event.Reply {
	return Reply(200, `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)
}

func facts(r *event.Request) string {
	return strings.Join(strings.Fields(fmt.Sprint(r.Peer, " ", r.Wire, " ", r.Name, " ", r.Class, " ", r.Resource, " ", r.Key)), " ")
}

func TestDescribeRequest(t *testing.T) {
	const chat = `{"model":"gpt-5","messages":[{"role":"user","content":"Hi"}]}`
	d := NewDescriber(tape.Rules{Tools: []tape.Tool{
		{Name: "POST /carts/*/*", Class: event.Read},
		{Name: "POST /carts/*/pay", KeyField: "meta.ref", Resource: "payments"},
		{Name: "POST /void", Undoes: "POST /refunds", KeyHeader: "x-ref"},
		{Name: "POST /own/chat/completions", Class: event.Write},
		{Name: "charge", KeyField: "ref"},
	}})
	d.Learn(new(Builder).Call("", rpc("tools/list", "{}"), rpcResult(
		`{"tools":[{"name":"find","annotations":{"readOnlyHint":true}},{"name":"set","annotations":{"idempotentHint":true}}]}`)).Events)
	for want, r := range map[string]*event.Request{
		"tool POST /refunds write shop k1":                   Request("POST https://u:p@shop/refunds/?a=1", "{}", "Idempotency-Key", "k1"),
		"tool GET /v1beta/orders/* read shop:8080":           Request("GET http://shop:8080/v1beta/orders/A100", ""),
		"tool DELETE /users/* idempotent shop":               Request("DELETE https://shop/users/ann@example.com", ""),
		"tool GET / read shop":                               Request("GET https://shop", ""),
		"tool POST /oauth2/token read shop":                  Request("POST https://shop/oauth2/token", "grant_type=client_credentials"),
		"tool POST /v1/embeddings read ai":                   Request("POST https://ai/v1/embeddings", `{"model":"e","input":"a"}`),
		"tool POST /graphql mutation read a":                 Request("POST https://a/graphql", `{"query":"# mutation\nquery Q($a: In = {b: 1}) { mutation }"}`),
		"tool POST /graphql a+b write b":                     Request("POST https://b/graphql", `{"query":"query Q { a } mutation M { b }"}`),
		"tool POST /docs/_search read db":                    Request("POST https://db/docs/_search", "{}"),
		"tool POST /research write db":                       Request("POST https://db/research", "{}"),
		"tool POST /query read vectors":                      Request("POST https://vectors/query", `{"vector":[1],"topK":3}`),
		"tool POST /query write db":                          Request("POST https://db/query", `{"sql":"DELETE FROM t"}`),
		"tool POST /sql write db":                            Request("POST https://db/sql", `{"query":"DELETE FROM t"}`),
		"tool POST /carts/*/pay write payments r7":           Request("POST https://shop/carts/mine/pay", `{"meta":{"ref":"r7"}}`),
		"tool POST /void undo shop r8":                       Request("POST https://shop/void", "", "X-Ref", "r8"),
		"tool POST /own/chat/completions write shop":         Request("POST https://shop/own/chat/completions", chat),
		"model openai-chat gpt-5 api.openai.com":             Request("POST "+ChatURL, chat),
		"telemetry POST /v1/traces/ingest api.openai.com":    Request("POST https://api.openai.com/v1/traces/ingest", "{}"),
		"telemetry POST /api/*/envelope o1.ingest.sentry.io": Request("POST https://o1.ingest.sentry.io/api/42/envelope/", ""),
		"telemetry GET /litellm/anthropic_beta_headers_config.json raw.githubusercontent.com": Request(
			"GET https://raw.githubusercontent.com/litellm/anthropic_beta_headers_config.json", ""),
		"tool POST /api/v1/monitor write api.datadoghq.com": Request("POST https://api.datadoghq.com/api/v1/monitor", "{}"),
		"tool POST /v1/logs write shop":                     Request("POST https://shop/v1/logs", "{}"),
		"tool mcp find read shop":                           rpc("tools/call", `{"name":"find"}`),
		"tool mcp set idempotent shop":                      rpc("tools/call", `{"name":"set"}`),
		"tool mcp charge write shop 9":                      rpc("tools/call", `{"name":"charge","arguments":{"ref":9}}`),
		"tool mcp initialize protocol shop":                 rpc("initialize", "{}"),
		"tool mcp session/end protocol shop":                Request("DELETE https://shop/mcp", "", "Mcp-Session-Id", "s"),
		"tool mcp session/listen listen shop":               Request("GET https://shop/mcp", "", "Mcp-Session-Id", "s", "Accept", "text/event-stream"),
	} {
		if model := d.Request(r); facts(r) != want || (model != nil) != (r.Peer == event.Model) {
			t.Errorf("got %q, want %q", facts(r), want)
		}
	}
}

func TestDescribeReplyAndGuess(t *testing.T) {
	ended := func(end event.Ending, r *event.Reply) *event.Reply {
		r.End = end
		return r
	}
	chat := func() *event.Request { return Request("POST "+ChatURL, Conversation("", "", 1)) }
	tool := func() *event.Request { return rpc("tools/call", `{"name":"pay"}`) }
	for name, c := range map[string]struct {
		request *event.Request
		reply   *event.Reply
		failed  bool
		effect  event.Effect
	}{
		"write":                    {Post("{}"), Reply(201), false, event.Applied},
		"write, body cut":          {Post("{}"), ended(event.Reset, Reply(201)), true, event.Applied},
		"write, no reply":          {Post("{}"), ended(event.Reset, Reply(0)), true, event.Unknown},
		"write, gateway error":     {Post("{}"), Reply(504), true, event.Unknown},
		"write, no connection":     {Post("{}"), ended(event.Refused, Reply(0)), true, ""},
		"write, refused":           {Post("{}"), Reply(422), true, ""},
		"write, redirected":        {Post("{}"), Reply(307), false, ""},
		"read":                     {Request("GET https://shop/a", ""), Reply(500), true, ""},
		"answer":                   {chat(), Reply(200, ChatAnswer), false, ""},
		"cut stream":               {chat(), Reply(200, ChatDelta("Do")), true, ""},
		"a page for an answer":     {chat(), Reply(200, "<html>"), true, ""},
		"MCP error":                {tool(), rpcResult(`{"isError":true}`), true, ""},
		"MCP stream with no end":   {tool(), Reply(200, ": ping\n\n"), true, event.Unknown},
		"hang-up after MCP result": {tool(), ended(event.Abandoned, rpcResult("{}")), false, event.Applied},
	} {
		d, call := NewDescriber(tape.Rules{}), c.request
		d.Reply(call, d.Request(call), c.reply, time.Time{})
		if effect := Guess(call, c.reply).Effect; c.reply.Failed != c.failed || effect != c.effect {
			t.Errorf("%s: failed %v, effect %q; want %v, %q", name, c.reply.Failed, effect, c.failed, c.effect)
		}
	}
}

func TestRedescribeChangesOnlyCopies(t *testing.T) {
	limited := Reply(429)
	limited.Header = Headers("Retry-After", "7")
	made := new(Builder).Call("", Post("{}"), limited).Call("", Request("POST "+ChatURL, Conversation("", "", 1)), Reply(200, ChatAnswer))
	got := Redescribe(made.Events, tape.Rules{Tools: []tape.Tool{{Name: "post /refunds", Class: event.Read}}})
	if got[0].Request.Class != event.Read || made.Events[0].Request.Class != event.Write {
		t.Errorf("copy %q, original %q", got[0].Request.Class, made.Events[0].Request.Class)
	}
	if got[0].Reply.Wait != 7*time.Second || got[1].Model == nil || got[1].ReplyN != 4 || got[1].Reply.Answer.Text != "Done." {
		t.Errorf("exchanges = %+v", got)
	}
}

func BenchmarkDescribeTool(b *testing.B) {
	d, call := NewDescriber(tape.Rules{}), Post(Conversation("", "", 2))
	for b.Loop() {
		d.Request(call)
	}
}

func TestAStreamAtAnMCPServersAddressIsListenedTo(t *testing.T) {
	d := NewDescriber(tape.Rules{})
	d.Request(&event.Request{
		Method: http.MethodPost, URL: "https://shop.example/mcp", Body: []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`),
	})
	for path, want := range map[string]event.Class{"/mcp": event.Listen, "/prices": event.Read} {
		r := &event.Request{Method: http.MethodGet, URL: "https://shop.example" + path, Header: http.Header{"Accept": {"text/event-stream"}}}
		if d.Request(r); r.Class != want {
			t.Errorf("%s is %s, want %s", path, r.Class, want)
		}
	}
}
