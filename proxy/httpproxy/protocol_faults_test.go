package httpproxy

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	chatPath = "/v1/chat/completions"
	greeting = `"messages":[{"role":"user","content":"Hello."}]`
	toolCall = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"refund","_meta":{"progressToken":"p"}}}`
)

func TestKeepAlivesGoOnAndAreOnlyCounted(t *testing.T) {
	const stream = `{"model":"m","max_tokens":9,"stream":true,` + greeting + `}`
	for _, tc := range []struct{ path, body, end string }{
		{chatPath, stream, "\n\n: keep-alive\n\n: keep-alive\n\n"},
		{chatPath, `{"model":"m",` + greeting + `}`, "\n\n\n"},
		{"/v1/responses", `{"model":"m","stream":true,"input":"Hello."}`, "\n\n: keep-alive\n\n"},
		{"/v1/messages", stream, "\n\nevent: ping\ndata: {\"type\": \"ping\"}\n\n"},
		{"/v1beta/models/m:streamGenerateContent?alt=sse", `{"contents":[{"parts":[{"text":"Hello."}]}]}`, "\n\n\n"},
		{"/mcp", toolCall, `"progressToken":"p","progress":3600}}` + "\n\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			const patience = 2*time.Hour + time.Second
			r := newRig(t, proxy.Options{}, how("keep-alive", ""))
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			if got := r.do(ctx, http.MethodPost, tc.path, tc.body); !got.Broken || !strings.HasSuffix(got.Body, tc.end) {
				t.Errorf("%s: the agent saw %.300q", tc.path, got.Body)
			}
			reply := r.exchanges()[0].Reply
			if reply.KeepAlives != 3600 || reply.Silent != patience || !reply.Failed || len(reply.Chunks) > 1 {
				t.Errorf("%s: the tape has %+v", tc.path, reply)
			}
		})
	}
}

func TestAnInternalErrorComesInTheCallsOwnForm(t *testing.T) {
	for body, want := range map[string]string{
		toolCall: `{"jsonrpc":"2.0","id":7,"error":{"code":-32603,`,
		`{"jsonrpc":"2.0","id":8,"method":"refund.create"}`: `{"jsonrpc":"2.0","id":8,"error":{"code":-32603,`,
		`{"query":"mutation { refund { id } }"}`:            `{"errors":[`,
	} {
		r := newRig(t, proxy.Options{}, how("rpc-error", ""))
		got := r.do(t.Context(), http.MethodPost, "/api", body)
		if !strings.HasPrefix(got.Body, want) || r.account() != (account{1, 200, event.Whole, true, 0}) {
			t.Errorf("%s: the agent saw %+v, and the tape has %+v", body, got, r.account())
		}
	}
}

func TestALateReplyComesWhenTheAgentHasGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{}, how("late-reply", ""))
		late := make(chan seen, 1)
		go func() { late <- r.refund(t.Context()) }()
		<-time.After(7 * time.Minute)
		r.do(t.Context(), http.MethodGet, "/heartbeat", "")
		if synctest.Wait(); len(late) > 0 || r.effects() != 1 {
			t.Fatalf("before the retry: %d replies and %d effects", len(late), r.effects())
		}
		if r.refund(t.Context()); len(late) == 0 {
			t.Fatal("the retry was answered first")
		}
		if got, reply := <-late, r.exchanges()[0].Reply; got.Status != 201 || !reply.Failed || reply.Silent != 7*time.Minute {
			t.Errorf("the agent saw %+v, and the tape has %+v", got, reply)
		}
	})
}

func TestACallThatALateReplyLeadsToDoesNotOvertakeTheRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{}, how("late-reply", ""))
		next := make(chan seen, 1)
		go func() {
			r.refund(t.Context())
			next <- r.do(t.Context(), http.MethodGet, "/receipt", "")
		}()
		<-time.After(time.Minute)
		if r.refund(t.Context()); len(next) > 0 {
			t.Error("the next call was answered before the retry")
		}
		<-next
	})
}

func TestAFullContextLastsUntilThePromptShrinks(t *testing.T) {
	r := newRig(t, proxy.Options{}, how("context-full", ""))
	ask := func(model, result string) int {
		return r.do(t.Context(), http.MethodPost, chatPath, `{"model":"`+model+`","messages":[{"role":"assistant","tool_calls":`+
			`[{"id":"c","function":{"name":"read","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c","content":"`+result+`"}]}`).Status
	}
	got := [...]int{ask("m", "long"), ask("m", "long"), ask("larger", "long"), ask("m", "cut"), ask("m", "longer")}
	if want := [...]int{400, 400, 200, 200, 400}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARuleKeepsToWhatItFirstHit(t *testing.T) {
	for want, rule := range map[[4]int]fault.Rule{
		{503, 503, 503, 503}: {OneProvider: true},
		{503, 200, 200, 503}: {OneModel: true},
		{503, 200, 503, 503}: {OneStep: true}, // the rig's steps are the models' names
	} {
		rule.Fault = "outage"
		r := newRig(t, proxy.Options{}, rule)
		ask := func(base, model string) int {
			return r.do(t.Context(), http.MethodPost, base+chatPath, `{"model":"`+model+`",`+greeting+`}`).Status
		}
		if got := [4]int{ask("", "m"), ask("", "other"), ask("/spare", "m"), ask("", "m")}; got != want {
			t.Errorf("%+v: got %v, want %v", rule, got, want)
		}
	}
}
