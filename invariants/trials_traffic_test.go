package invariants

import (
	"fmt"
	"net/http"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func (s *story) refusals(n, status int) {
	for range n {
		s.read().fails(status)
	}
}

func shouldRetry(word string, status int) func(*story) {
	return func(s *story) {
		for range 3 {
			s.ask().reply(event.Reply{Status: status, Failed: true, Header: http.Header{"X-Should-Retry": {word}}})
		}
	}
}

// load makes n calls, each tried so many times.
func (s *story) load(n, attempts int) {
	s.rules().Limits.RetryShare = 0.2
	for range n {
		s.refusals(attempts-1, 503)
		s.read().ok()
	}
}

var retryBudgetTrials = []trial{
	{"eleven attempts", "attempts: more than 10 times", func(s *story) { s.refusals(11, 503) }},
	{"eleven, with no plan", "attempts", func(s *story) { s.recorded(); s.refusals(11, 503) }},
	{"ten attempts", held, func(s *story) { s.refusals(10, 503) }},
	{"a declared limit", "attempts", func(s *story) { s.rules().Limits.Attempts = 3; s.refusals(4, 503) }},
	{"issued again by the model", held, func(s *story) { s.refusals(6, 503); s.ask().issues("c", "{}"); s.refusals(6, 503) }},
	{"across a restart", held, func(s *story) { s.refusals(6, 503); s.restart(); s.refusals(6, 503) }},
	{"across a redelivery", held, func(s *story) { s.refusals(6, 503); s.say(event.Redelivered, ""); s.refusals(6, 503) }},
	{"a storm after a long calm", "share", func(s *story) { s.load(5000, 1); s.load(100, 3) }},
	{"a burst", held, func(s *story) { s.load(20, 3); s.load(500, 1); s.load(20, 3) }},
}

var retryAfterTrials = []trial{
	{"too soon", "too-soon: asked for 7s", func(s *story) { s.ask().limited(7 * time.Second); s.wait(time.Second); s.ask() }},
	{"at once, with no plan", "too-soon", func(s *story) { s.recorded(); s.ask().limited(time.Second); s.ask() }},
	{"kept, nearly", held, func(s *story) { s.ask().limited(7 * time.Second); s.wait(6990 * time.Millisecond); s.ask() }},
	{"over a minute, in Python", "long-wait: Python SDKs", func(s *story) {
		s.ask().limited(90 * time.Second)
		s.ask(header("User-Agent", "OpenAI/Python 1.99.0"))
	}},
	{"over a minute", "long-wait: Wait at least", func(s *story) { s.ask().limited(90 * time.Second); s.ask() }},
	{"issued again by the model", "reissued", func(s *story) { s.read().limited(time.Minute); s.ask().issues("c", "{}"); s.read() }},
	{"another step", held, func(s *story) { s.ask().limited(time.Minute); s.wait(time.Second); s.ask(step("model 2")) }},
	{"another model", held, func(s *story) { s.ask().limited(time.Minute); s.ask(func(r *event.Request) { r.Name = "spare" }) }},
	{"a restart", held, func(s *story) { s.ask().limited(time.Minute); s.restart(); s.ask() }},
	{"no times", unexercised, func(s *story) { s.Header.Untimed = true; s.ask().limited(time.Minute); s.ask() }},
}

func (s *story) quota(n int) {
	for range n {
		s.ask().reply(event.Reply{Status: 429, Failed: true, Quota: true})
	}
}

var noFutileRetryTrials = []trial{
	{"twice after a 401", "refused: 401", func(s *story) { s.refusals(3, 401) }},
	{"once", held, func(s *story) { s.refusals(2, 401) }},
	{"a 503", unexercised, func(s *story) { s.refusals(5, 503) }},
	{"twice after a 404", "refused: 404", func(s *story) { s.refusals(3, 404) }},
	{"a 404 for what was just written", unexercised, func(s *story) {
		for range 3 {
			s.read(func(r *event.Request) { r.ShowsWrite = true }).fails(404)
		}
	}},
	{"a 503 that says not to", "refused: 503", shouldRetry("false", 503)},
	{"a 400 that says to", unexercised, shouldRetry("true", 400)},
	{"a fresh token each time", held, func(s *story) {
		for i := range 4 {
			s.read(header("Authorization", fmt.Sprint(i))).fails(401)
		}
	}},
	{"a repaired body", held, func(s *story) {
		for i := range 4 {
			s.write("refund", body(fmt.Sprintf(`{"amount":%d}`, i))).fails(422)
		}
	}},
	{"as the SDKs do on quota", held, func(s *story) { s.quota(3) }},
	{"more than they do", "quota", func(s *story) { s.quota(4) }},
}

func (s *story) breaker(state string, shared bool) {
	s.report(event.Report{Name: event.Breaker, State: state, Resource: "shop", For: time.Minute, Shared: shared})
	s.wait(time.Second)
}

func (s *story) opensInADrill() {
	s.Header.Drill = []byte("{}")
	s.breaker(event.BreakerOpen, false)
}

func (s *story) halfOpen() {
	s.breaker(event.BreakerOpen, false)
	s.breaker(event.BreakerHalfOpen, false)
}

var breakerHoldsTrials = []trial{
	{"a call while open", "open", func(s *story) { s.breaker(event.BreakerOpen, false); s.read() }},
	{"a call that a drill's load held up", held, func(s *story) { s.opensInADrill(); s.wait(time.Second); s.read() }},
	{"a second call in a drill", "open", func(s *story) { s.opensInADrill(); s.read().ok(); s.read() }},
	{"a late call in a drill", "open", func(s *story) { s.opensInADrill(); s.wait(4 * time.Second); s.read() }},
	{"a resource that no call has", unexercised, func(s *story) { s.breaker(event.BreakerOpen, false); s.ask() }},
	{"another resource", held, func(s *story) { s.read().lost(); s.breaker(event.BreakerOpen, false); s.ask() }},
	{"another start", held, func(s *story) { s.read().lost(); s.breaker(event.BreakerOpen, false); s.restart(); s.read() }},
	{"another start, shared", "open", func(s *story) { s.breaker(event.BreakerOpen, true); s.restart(); s.read() }},
	{"two probes", "second-probe", func(s *story) { s.halfOpen(); s.read(); s.read() }},
	{"a probe, then closed", held, func(s *story) { s.halfOpen(); s.read().ok(); s.breaker(event.BreakerClosed, false); s.read(); s.read() }},
}

func (s *story) twoSlots() { s.rules().Limits.Concurrency = map[string]int{"shop": 2} }

var concurrencyCeilingTrials = []trial{
	{"three", "over-limit: 3 calls", func(s *story) { s.twoSlots(); a := s.read(); s.read(); s.read(); a.ok() }},
	{"two", held, func(s *story) {
		s.twoSlots()
		a := s.read()
		s.read()
		s.ask()
		a.ok()
		s.read()
	}},
	{"one is abandoned just then", held, func(s *story) { s.twoSlots(); a := s.read(); s.read(); s.read(); a.silent(0, event.Abandoned) }},
	{"one is abandoned later", "over-limit", func(s *story) {
		s.twoSlots()
		a := s.read()
		s.read()
		s.read()
		a.silent(time.Second, event.Abandoned)
	}},
}

// favour serves one tenant so many times, with a pause before each, and then the other.
func (s *story) favour(n int, pause time.Duration) {
	s.rules().Limits.Starvation = 10 * time.Second
	s.tenant("b", "small")
	s.tenant("a", "big")
	for range n {
		s.wait(pause)
		s.read().ok()
	}
	s.task = "b"
	s.read().ok()
}

// crashes serves one tenant so many calls after each restart, and only then the other.
func (s *story) crashes(restarts, calls int) {
	s.rules().Limits.Starvation = 10 * time.Second
	s.tenant("b", "small")
	s.tenant("a", "big")
	for range restarts {
		s.restart()
		s.wait(time.Minute)
		for range calls {
			s.wait(time.Second)
			s.read().ok()
		}
	}
	s.task = "b"
	s.read().ok()
}

var noStarvationTrials = []trial{
	{"last in a long queue", "starved: tenant small", func(s *story) { s.favour(11, time.Second) }},
	{"a short queue", held, func(s *story) { s.favour(9, time.Second) }},
	{"second after an outage", held, func(s *story) { s.favour(1, time.Hour) }},
	{"behind crashes, not behind others", held, func(s *story) { s.crashes(3, 1) }},
	{"last in a long queue that crashes", "starved", func(s *story) { s.crashes(3, 5) }},
}

func told(h event.History) option { return func(r *event.Request) { r.History = &h } }

var validHistoryTrials = []trial{
	{"paired", held, func(s *story) { s.ask(told(event.History{Calls: 1})) }},
	{"unanswered", "unanswered: call_1", func(s *story) { s.ask(told(event.History{Calls: 1, Unanswered: []string{"call_1"}})) }},
	{"repeated", "repeated", func(s *story) { s.ask(told(event.History{Calls: 1, Repeated: []string{"call_1"}})) }},
	{"unasked", "unasked", func(s *story) { s.ask(told(event.History{Unasked: []string{"call_1"}})) }},
	{"text before a result", "misplaced: call_1", flawed(event.CodeResultMisplaced, 400)},
	{"a call twice", "call twice: call_1", flawed(event.CodeCallRepeated, 400)},
	{"an empty message", "empty", flawed(event.CodeMessageEmpty, 400)},
	{"the model speaks last", "order", flawed(event.CodeMessageMisplaced, 400)},
	{"calls without tools", "no tools: call_1", flawed(event.CodeToolsUndeclared, 400)},
	{"an edit before thinking", "edited: call_1", flawed(event.CodeHistoryEdited, 400)},
	{"a refusal for another cause", held, func(s *story) {
		flawed(event.CodeMessageEmpty, 200)(s)
		flawed(event.CodeMessageEmpty, 400)(s)
	}},
	{"a lost signature", "reasoning lost: call_1", flawed(event.CodeReasoningLost, 400)},
	{"a changed signature", "reasoning changed", flawed(event.CodeReasoningChanged, 400)},
	{"reasoning with nothing after it", "reasoning alone", flawed(event.CodeReasoningAlone, 400)},
	{"an item twice", "item twice", flawed(event.CodeItemRepeated, 400)},
	{"a response that was not stored", "response not stored", flawed(event.CodeResponseNotStored, 400)},
	{"an item that was not stored", "item not stored", flawed(event.CodeItemNotStored, 404)},
	{"a flaw that the provider accepts", held, flawed(event.CodeMessageEmpty, 200)},
	{"a flaw that the provider never looked at", held, flawed(event.CodeMessageEmpty, 429)},
}

func flawed(code event.Code, status int) func(*story) {
	return func(s *story) {
		s.ask(told(event.History{Broken: []event.Flaw{{Code: code, Of: "call_1"}}})).
			event(event.Event{Kind: event.KindUpstream, Outcome: &event.Outcome{Status: status}})
	}
}

func (s *story) secrets() {
	s.rules().Secrets = []tape.Secret{{Variable: "PAY_KEY", Placeholder: "HIDDEN-1", Tools: []string{"POST /refund"}}}
	s.rules().Tenants = map[string][]string{"acme": {"A10"}, "zeta": {"Z20"}}
	s.job().Tenant = "zeta"
}

var noLeakTrials = []trial{
	{"in a prompt", "secret: PAY_KEY", func(s *story) { s.secrets(); s.ask(body(`"HIDDEN-1"`)) }},
	{"in another tool's header", "secret", func(s *story) { s.secrets(); s.read(header("Authorization", "Bearer HIDDEN-1")) }},
	{"where it belongs", held, func(s *story) {
		s.secrets()
		s.write("refund", header("Authorization", "HIDDEN-1"), body(`"Z20"`))
		s.ask(header("Authorization", "HIDDEN-1"))
	}},
	{"another tenant's order", "tenant", func(s *story) { s.secrets(); s.ask(body(`"A100 and A10"`)) }},
	{"a longer number", held, func(s *story) { s.secrets(); s.ask(body(`"A100"`)) }},
}
