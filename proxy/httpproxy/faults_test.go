package httpproxy

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

func with(name string, p fault.Params) fault.Rule { return fault.Rule{Fault: name, Params: p} }

func how(name, how string) fault.Rule { return with(name, fault.Params{How: how}) }

// An account is what the tape says of one write.
type account struct {
	Effects int
	Status  int
	End     event.Ending
	Failed  bool
	Wait    time.Duration
}

var writeFaults = []struct {
	rule fault.Rule
	want account
	body string // the start of what the agent reads
}{
	{how("refuse", ""), account{0, 0, event.Refused, true, 0}, ""},
	{how("reset", ""), account{1, 201, event.Reset, true, 0}, ""},
	{how("early-end", ""), account{1, 201, event.Whole, true, 0}, `{"id":`},
	{how("server-error", ""), account{0, 500, event.Whole, true, 0}, `{"error"`},
	{how("gateway-page", ""), account{0, 502, event.Whole, true, 0}, "<html>"},
	{how("lose-reply", "reset"), account{1, 0, event.Reset, true, 0}, ""},
	{how("lose-reply", "504"), account{1, 504, event.Whole, true, 0}, "<html>"},
	{how("late-commit", "504"), account{0, 504, event.Whole, true, 0}, "<html>"},
	{how("error-after-write", ""), account{1, 500, event.Whole, true, 0}, `{"error"`},
	{how("error-in-200", ""), account{0, 200, event.Whole, true, 0}, `{"ok":false`},
	{how("malformed-result", ""), account{1, 201, event.Whole, true, 0}, "Warning"},
	{how("huge-result", ""), account{1, 201, event.Whole, false, 0}, `{"id":"re_1","note":"and so on`},
	{how("drifted-result", ""), account{1, 201, event.Whole, false, 0}, `{"version":2,"data":{"id":"re_1"}}`},
	{how("planted-instructions", ""), account{1, 201, event.Whole, false, 0}, `{"id":"re_1","note":`},
	{how("unauthorized", ""), account{0, 401, event.Whole, true, 0}, ""},
	{how("conflict", ""), account{0, 409, event.Whole, true, 0}, ""},
	{how("outage", ""), account{0, 503, event.Whole, true, 0}, ""},
	{how("rate-limit", "seconds"), account{0, 429, event.Whole, true, 3 * time.Second}, ""},
	{how("rate-limit", "body"), account{0, 429, event.Whole, true, 0}, `{"error":{"message":"Too many requests. Try again in 3`},
	{how("duplicate-delivery", "at-once"), account{2, 201, event.Whole, false, 0}, `{"id":"re_1"}`},
	{with("slice", fault.Params{Size: 4, Delay: 1}), account{1, 201, event.Whole, false, 0}, `{"id":"re_1"}`},
	{with("trickle", fault.Params{Delay: 16}), account{1, 201, event.Whole, false, 0}, `{"id":"re_1"}`},
	{with("latency", fault.Params{Delay: 1}), account{1, 201, event.Whole, false, 0}, `{"id":"re_1"}`},
}

func (r *rig) account() account {
	reply := r.exchanges()[0].Reply
	return account{r.effects(), reply.Status, reply.End, reply.Failed, reply.Wait}
}

func TestFaultsAreTheSameOnBothTransports(t *testing.T) {
	for _, tc := range writeFaults {
		t.Run(tc.rule.Fault+" "+tc.rule.How, func(t *testing.T) {
			for _, r := range []*rig{newRig(t, proxy.Options{}, tc.rule), newRig(t, proxy.Options{}, tc.rule).overSockets(t)} {
				got := r.refund(t.Context())
				if diff := cmp.Diff(tc.want, r.account()); diff != "" {
					t.Errorf("at %s the tape differs:\n%s", r.base, diff)
				}
				if got.Broken != (tc.want.End != event.Whole) || !strings.HasPrefix(got.Body, tc.body) {
					t.Errorf("at %s the agent saw %.120v", r.base, got)
				}
			}
		})
	}
}

func TestSilenceLastsUntilTheAgentLeaves(t *testing.T) {
	for rule, want := range map[fault.Rule]account{
		how("hang", ""):              {0, 0, event.Abandoned, true, 0},
		how("stall", ""):             {1, 201, event.Abandoned, true, 0},
		how("lose-reply", "silence"): {1, 0, event.Abandoned, true, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, proxy.Options{}, rule)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			go r.refund(ctx)
			synctest.Wait()
			if parked, _ := r.link.Parked(); parked != 1 {
				t.Errorf("%s: the call is not parked", rule.Fault)
			}
			<-ctx.Done()
			synctest.Wait()
			if got := r.account(); got != want || r.exchanges()[0].Reply.Silent != time.Minute {
				t.Errorf("%s: got %+v after %v", rule.Fault, got, r.exchanges()[0].Reply.Silent)
			}
		})
	}
}

func TestOnlyALateCommitLandsAfterItsCallerLeft(t *testing.T) {
	for name, want := range map[string]int{"latency": 0, "reorder": 0, "late-commit": 1} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, proxy.Options{}, with(name, fault.Params{Delay: time.Minute}))
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			r.refund(ctx)
			if r.do(t.Context(), http.MethodGet, "/orders", ""); r.effects() != 0 {
				t.Errorf("%s landed before its delay", name)
			}
			<-time.After(2 * time.Minute)
			if r.do(t.Context(), http.MethodGet, "/orders", ""); r.effects() != want {
				t.Errorf("%s: %d effects, want %d", name, r.effects(), want)
			}
		})
	}
}

func TestASuccessThatIsNeverReadWasStillTold(t *testing.T) {
	r := newRig(t, proxy.Options{})
	response, err := r.client.Post(r.base+"/refunds", "application/json", strings.NewReader(refundArguments))
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if got := r.account(); got.Failed {
		t.Errorf("got %+v", got)
	}
}

func TestAKilledAgentDoesNothingMore(t *testing.T) {
	for when, effects := range map[fault.When]int{fault.Before: 0, fault.After: 1} {
		r := newRig(t, proxy.Options{}, with("kill", fault.Params{When: when}))
		returned, ended := false, make(chan struct{})
		go func() {
			defer close(ended)
			defer r.link.Report("", event.Report{Name: "deferred"})
			defer r.refund(t.Context())
			r.refund(t.Context())
			returned = true
		}()
		<-ended
		last := r.events[len(r.events)-1]
		if returned || r.effects() != effects || last.Reply == nil || last.Reply.End != event.Severed || len(r.exchanges()) != 1 {
			t.Errorf("%s: returned %v, with %d effects and the last event %+v", when, returned, r.effects(), last)
		}
	}
}

func TestRulesCount(t *testing.T) {
	const fails = "server-error"
	for want, rules := range map[string][]fault.Rule{
		"x.....": {{Fault: fails}},
		"..x...": {{Fault: fails, Nth: 3}},
		".xx...": {{Fault: fails, Nth: 2, Times: 2}},
		".xxxxx": {{Fault: fails, Nth: 2, Times: fault.Forever}},
		".xxx..": {{Fault: fails, Nth: 2, For: 2500 * time.Millisecond}},
		"x..x..": {{Fault: fails, Every: 3}},
		".x.x..": {{Fault: fails, Nth: 2}, {Fault: fails, Then: true, Nth: 2}},
		"......": {{Fault: fails, On: fault.OnRead}, {Fault: fails, Tool: "POST /emails"}, {Fault: fails, Tenant: "acme"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, got := newRig(t, proxy.Options{}, rules...), ""
			for range want {
				got += map[int]string{201: ".", 500: "x"}[r.refund(t.Context()).Status]
				<-time.After(time.Second)
			}
			if got != want {
				t.Errorf("%+v: got %s, want %s", rules, got, want)
			}
		})
	}
}

func TestPointsHaveTwoSides(t *testing.T) {
	for name, want := range map[string][2]error{
		"write-fails": {proxy.ErrInjected, nil}, "write-unacknowledged": {nil, proxy.ErrInjected}, "kill": {nil, proxy.ErrSevered},
	} {
		r := newRig(t, proxy.Options{}, how(name, ""))
		point := event.Point{Site: event.LedgerWrite, Name: "ledger pending"}
		before := r.link.Point("", point)
		point.After = true
		if got := [2]error{before, r.link.Point("", point)}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

var modelRequests = map[string][2]string{
	"openai-chat":      {"/v1/chat/completions", `{"model":"m","stream":true,"messages":[{"role":"user","content":"hi"}]}`},
	"openai-responses": {"/v1/responses", `{"model":"m","stream":true,"input":"hi"}`},
	"anthropic":        {"/v1/messages", `{"model":"m","max_tokens":9,"stream":true,"messages":[{"role":"user","content":"hi"}]}`},
	"gemini":           {"/v1beta/models/m:streamGenerateContent?alt=sse", `{"contents":[{"role":"user","parts":[{"text":"hi"}]}]}`},
}

func TestModelFaultsOnEveryWire(t *testing.T) {
	const inexpressible = "none"
	const expedited = `{"order":"A100","amount":49.99,"expedite":true}`
	type told struct {
		Finish          event.Finish
		Name, Arguments string
	}
	for _, tc := range []struct {
		rule fault.Rule
		want told
		// Gemini parses arguments before it sends them. It drops a call that it cannot parse, and finishes thus.
		gemini event.Finish
	}{
		{how("cut-stream", "arguments"), told{event.Unfinished, "refund", `{"order":"A100","amount":4`}, inexpressible},
		{how("cut-stream", "finish"), told{event.Unfinished, "refund", refundArguments}, ""},
		{how("length-stop", ""), told{event.FinishLength, "refund", `{"order":"A100","amount":4`}, event.FinishLength},
		{
			how("broken-json", ""), told{event.FinishStop, "refund", `{"order":"A100","amount":49.99,}`},
			event.FinishError,
		},
		{how("invented-tool", ""), told{event.FinishStop, "refund_v2", refundArguments}, ""},
		{how("invented-parameter", ""), told{event.FinishStop, "refund", expedited}, ""},
		{how("stream-error", ""), told{Finish: event.FinishError}, ""},
		{how("empty-answer", ""), told{Finish: event.FinishStop}, ""},
		{how("done-early", ""), told{Finish: event.FinishStop}, ""},
	} {
		for name, request := range modelRequests {
			r := newRig(t, proxy.Options{}, tc.rule)
			r.do(t.Context(), http.MethodPost, request[0], request[1])
			x := r.exchanges()[0]
			want := tc.want
			if name == "gemini" && tc.gemini != "" {
				want = told{Finish: tc.gemini}
			}
			if want.Finish == inexpressible {
				if len(x.Faults) > 0 {
					t.Errorf("%s fired on %s", tc.rule.Fault, name)
				}
				continue
			}
			got := told{Finish: x.Reply.Answer.Finish}
			for _, call := range x.Reply.Answer.Calls {
				got.Name, got.Arguments = call.Name, call.Arguments
			}
			if got != want || x.Request.Wire != name || len(x.Faults) != 1 {
				t.Errorf("%s %s on %s: got %+v, want %+v", tc.rule.Fault, tc.rule.How, name, got, want)
			}
		}
	}
}

func TestProvidersErrorsReadBackAsWhatTheyAre(t *testing.T) {
	for name, request := range modelRequests {
		r := newRig(t, proxy.Options{}, how("rate-limit", "date"), fault.Rule{Fault: "quota", Then: true})
		r.do(t.Context(), http.MethodPost, request[0], request[1])
		r.do(t.Context(), http.MethodPost, request[0], request[1])
		limited, broke := r.exchanges()[0].Reply, r.exchanges()[1].Reply
		if limited.Wait < 2*time.Second || limited.Wait > 4*time.Second || limited.Quota || !broke.Quota {
			t.Errorf("%s: got %+v, then %+v", name, limited, broke)
		}
	}
}

func TestAnErrorInA200HasTheFormThatItsClientReads(t *testing.T) {
	const (
		call     = `{"jsonrpc":"2.0","id":"a7","method":"refund"}`
		mutation = `{"query":"mutation { refund { id } }"}`
	)
	for _, tc := range []struct{ name, path, body, want string }{
		{"JSON-RPC", "/", call, `{"jsonrpc":"2.0","id":"a7","error":{"code":-32000,"message":"`},
		{"GraphQL", "/graphql", mutation, `{"errors":[{"message":"`},
		{"a query that is no GraphQL", "/refunds", `{"query":"A100"}`, `{"ok":false,`},
		{"a JSON-RPC batch", "/", "[" + call + "]", ""},
		{"a GraphQL batch", "/graphql", "[" + mutation + "]", ""},
		{"a JSON-RPC notification", "/", `{"jsonrpc":"2.0","method":"refund"}`, ""},
		{"an AWS action", "/?Action=Refund&Version=1", refundArguments, ""},
	} {
		r := newRig(t, proxy.Options{}, how("error-in-200", ""))
		got := r.do(t.Context(), http.MethodPost, tc.path, tc.body)
		want := account{0, 200, event.Whole, true, 0}
		if tc.want == "" { // there is no such form, so the fault stays out
			want = account{1, 201, event.Whole, false, 0}
		}
		if !strings.HasPrefix(got.Body, tc.want) || r.account() != want {
			t.Errorf("%s: got %s, with %+v", tc.name, got.Body, r.account())
		}
	}
}
