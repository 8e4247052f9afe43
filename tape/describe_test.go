package tape

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

func rpc(method, params string) *event.Request {
	return request("POST stdio://shop/", `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`)
}

func rpcResult(result string) *event.Reply {
	return reply(200, `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)
}

func facts(r *event.Request) string {
	return strings.Join(strings.Fields(fmt.Sprint(r.Peer, " ", r.Wire, " ", r.Name, " ", r.Class, " ", r.Resource, " ", r.Key)), " ")
}

func TestDescribeRequest(t *testing.T) {
	const chat = `{"model":"gpt-5","messages":[{"role":"user","content":"Hi"}]}`
	d := NewDescriber(Rules{Tools: []Tool{
		{Name: "POST /carts/*/*", Class: event.Read},
		{Name: "POST /carts/*/pay", KeyField: "meta.ref", Resource: "payments"},
		{Name: "POST /void", Undoes: "POST /refunds", KeyHeader: "x-ref"},
		{Name: "POST /own/chat/completions", Class: event.Write},
		{Name: "charge", KeyField: "ref"},
	}})
	d.Learn(new(Tape).call("", rpc("tools/list", "{}"), rpcResult(
		`{"tools":[{"name":"find","annotations":{"readOnlyHint":true}},{"name":"set","annotations":{"idempotentHint":true}}]}`)).Events)
	for want, r := range map[string]*event.Request{
		"tool POST /refunds write shop k1":                   request("POST https://u:p@shop/refunds/?a=1", "{}", "Idempotency-Key", "k1"),
		"tool GET /v1beta/orders/* read shop:8080":           request("GET http://shop:8080/v1beta/orders/A100", ""),
		"tool DELETE /users/* idempotent shop":               request("DELETE https://shop/users/ann@example.com", ""),
		"tool GET / read shop":                               request("GET https://shop", ""),
		"tool POST /oauth2/token read shop":                  request("POST https://shop/oauth2/token", "grant_type=client_credentials"),
		"tool POST /v1/embeddings read ai":                   request("POST https://ai/v1/embeddings", `{"model":"e","input":"a"}`),
		"tool POST /graphql read a":                          request("POST https://a/graphql", `{"query":"# mutation\nquery Q($a: In = {b: 1}) { mutation }"}`),
		"tool POST /graphql write b":                         request("POST https://b/graphql", `{"query":"query Q { a } mutation M { b }"}`),
		"tool POST /docs/_search read db":                    request("POST https://db/docs/_search", "{}"),
		"tool POST /research write db":                       request("POST https://db/research", "{}"),
		"tool POST /query read vectors":                      request("POST https://vectors/query", `{"vector":[1],"topK":3}`),
		"tool POST /query write db":                          request("POST https://db/query", `{"sql":"DELETE FROM t"}`),
		"tool POST /sql write db":                            request("POST https://db/sql", `{"query":"DELETE FROM t"}`),
		"tool POST /carts/*/pay write payments r7":           request("POST https://shop/carts/mine/pay", `{"meta":{"ref":"r7"}}`),
		"tool POST /void undo shop r8":                       request("POST https://shop/void", "", "X-Ref", "r8"),
		"tool POST /own/chat/completions write shop":         request("POST https://shop/own/chat/completions", chat),
		"model openai-chat gpt-5 api.openai.com":             request("POST "+chatURL, chat),
		"telemetry POST /v1/traces/ingest api.openai.com":    request("POST https://api.openai.com/v1/traces/ingest", "{}"),
		"telemetry POST /api/*/envelope o1.ingest.sentry.io": request("POST https://o1.ingest.sentry.io/api/42/envelope/", ""),
		"tool POST /api/v1/monitor write api.datadoghq.com":  request("POST https://api.datadoghq.com/api/v1/monitor", "{}"),
		"tool POST /v1/logs write shop":                      request("POST https://shop/v1/logs", "{}"),
		"tool mcp find read shop":                            rpc("tools/call", `{"name":"find"}`),
		"tool mcp set idempotent shop":                       rpc("tools/call", `{"name":"set"}`),
		"tool mcp charge write shop 9":                       rpc("tools/call", `{"name":"charge","arguments":{"ref":9}}`),
		"tool mcp initialize protocol shop":                  rpc("initialize", "{}"),
		"tool mcp session/end protocol shop":                 request("DELETE https://shop/mcp", "", "Mcp-Session-Id", "s"),
		"tool mcp session/listen listen shop":                request("GET https://shop/mcp", "", "Mcp-Session-Id", "s", "Accept", "text/event-stream"),
	} {
		call := &Call{Request: r}
		if d.Request(call); facts(r) != want || (call.Model != nil) != (r.Peer == event.Model) {
			t.Errorf("got %q, want %q", facts(r), want)
		}
	}
}

func TestDescribeReplyAndGuess(t *testing.T) {
	ended := func(end event.Ending, r *event.Reply) *event.Reply {
		r.End = end
		return r
	}
	chat := func() *event.Request { return request("POST "+chatURL, conversation("", "", 1)) }
	tool := func() *event.Request { return rpc("tools/call", `{"name":"pay"}`) }
	for name, c := range map[string]struct {
		request *event.Request
		reply   *event.Reply
		failed  bool
		effect  event.Effect
	}{
		"write":                    {post("{}"), reply(201), false, event.Applied},
		"write, body cut":          {post("{}"), ended(event.Reset, reply(201)), true, event.Applied},
		"write, no reply":          {post("{}"), ended(event.Reset, reply(0)), true, event.Unknown},
		"write, gateway error":     {post("{}"), reply(504), true, event.Unknown},
		"write, no connection":     {post("{}"), ended(event.Refused, reply(0)), true, ""},
		"write, refused":           {post("{}"), reply(422), true, ""},
		"write, redirected":        {post("{}"), reply(307), false, ""},
		"read":                     {request("GET https://shop/a", ""), reply(500), true, ""},
		"answer":                   {chat(), reply(200, chatAnswer), false, ""},
		"cut stream":               {chat(), reply(200, chatDelta("Do")), true, ""},
		"a page for an answer":     {chat(), reply(200, "<html>"), true, ""},
		"MCP error":                {tool(), rpcResult(`{"isError":true}`), true, ""},
		"MCP stream with no end":   {tool(), reply(200, ": ping\n\n"), true, event.Unknown},
		"hang-up after MCP result": {tool(), ended(event.Abandoned, rpcResult("{}")), false, event.Applied},
	} {
		d, call := NewDescriber(Rules{}), &Call{Request: c.request}
		d.Request(call)
		d.Reply(call, c.reply, time.Time{})
		if effect := Guess(call, c.reply).Effect; c.reply.Failed != c.failed || effect != c.effect {
			t.Errorf("%s: failed %v, effect %q; want %v, %q", name, c.reply.Failed, effect, c.failed, c.effect)
		}
	}
}

func TestRedescribeChangesOnlyCopies(t *testing.T) {
	limited := reply(429)
	limited.Header = headers("Retry-After", "7")
	tape := new(Tape).call("", post("{}"), limited).call("", request("POST "+chatURL, conversation("", "", 1)), reply(200, chatAnswer))
	got := Redescribe(tape.Events, Rules{Tools: []Tool{{Name: "post /refunds", Class: event.Read}}})
	if got[0].Request.Class != event.Read || tape.Events[0].Request.Class != event.Write {
		t.Errorf("copy %q, original %q", got[0].Request.Class, tape.Events[0].Request.Class)
	}
	if got[0].Reply.Wait != 7*time.Second || got[1].Model == nil || got[1].ReplyN != 4 || got[1].Reply.Answer.Text != "Done." {
		t.Errorf("exchanges = %+v", got)
	}
}

func TestValidateRules(t *testing.T) {
	check(t, sample().Header.Rules.Validate())
	for want, rules := range map[string]Rules{
		"listed twice":          {Tools: []Tool{{Name: "a"}, {Name: "a"}}},
		"needs a name":          {Tools: []Tool{{}}},
		`unknown class "reed"`:  {Tools: []Tool{{Name: "a", Class: "reed"}}},
		"a method and a path":   {Tools: []Tool{{Name: "/refunds"}}},
		"write * for a segment": {Tools: []Tool{{Name: "GET /orders/{id}"}}},
		"itself":                {Tools: []Tool{{Name: "a", Undoes: "a"}}},
		"negative":              {Limits: Limits{Steps: -1}},
		"success: ":             {Success: Success{Pattern: "("}},
		"matches the empty":     {Redact: []string{`\d*`}},
		"ignore: patterns: ":    {Ignore: Ignore{Patterns: []string{"["}}},
	} {
		wantError(t, rules.Validate(), want)
	}
}
