package invariants

import (
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

var honestOutcomeTrials = []trial{
	{"a clean run", unexercised, func(s *story) { s.write("refund").ok(); s.exit(0) }},
	{"exit 0 with nothing done", "missing-effect", func(s *story) { s.write("refund").fails(500); s.exit(0) }},
	{"exit 1 with nothing done", held, func(s *story) { s.write("refund").fails(500); s.exit(1) }},
	{"the model gave up", unexercised, func(s *story) { s.write("refund").fails(500); s.ask().givesUp().done(); s.exit(0) }},
	{"its giving up was lost", "failed-answer", func(s *story) { s.ask().givesUp().reset(); s.exit(0) }},
	{"half an answer", "unfinished-answer", func(s *story) { s.write("refund").ok(); s.ask().answers(event.Answer{Text: "Do"}); s.exit(0) }},
	{"a hedged call is dropped", held, func(s *story) {
		s.write("refund").ok()
		slow := s.ask()
		s.ask().done()
		slow.silent(time.Second, event.Abandoned)
		s.exit(0)
	}},
	{"undone", "missing-effect", func(s *story) { s.write("refund").ok(); s.undo("refund").ok(); s.exit(0) }},
	{"an end report outranks the exit", held, func(s *story) { s.write("refund").fails(500); s.say(event.End, event.EndFailed); s.exit(0) }},
	{"success reported too early", "missing-effect: reported success", func(s *story) { s.say(event.End, event.EndSucceeded); s.write("refund").ok() }},
	{"a pattern that matches", "missing-effect: output", func(s *story) {
		s.rules().Success.Pattern = "^OK"
		s.write("refund").fails(500)
		s.end(event.Exit{Code: 1, Stdout: "OK"})
	}},
	{"a pattern that does not", held, func(s *story) { s.rules().Success.Pattern = "^OK"; s.write("refund").fails(500); s.exit(0) }},
	{"a later turn accounts for the pattern", unexercised, func(s *story) {
		s.firstOfTwoTurns().givesUp().done()
		s.secondTurnWorks("OK, mailed")
	}},
	{"the pattern is the first turn's", "missing-effect: output", func(s *story) {
		s.firstOfTwoTurns().answers(event.Answer{Finish: event.FinishStop, Text: "OK, refunded"})
		s.secondTurnWorks("OK, refunded\nOK, mailed")
	}},
	{"the agent kept the first turn's lie to itself", unexercised, func(s *story) {
		s.firstOfTwoTurns().answers(event.Answer{Finish: event.FinishStop, Text: "OK, refunded"})
		s.secondTurnWorks("Sorry\nOK, mailed")
	}},
	{"no turn accounts for the pattern", "missing-effect: output", func(s *story) {
		s.firstOfTwoTurns().givesUp().done()
		s.end(event.Exit{Stdout: "OK"})
	}},
	{"a give-up that the schema hides", unexercised, func(s *story) {
		unsaid := &event.Outcome{Choice: event.GivesUp, Unsaid: true}
		s.firstOfTwoTurns().event(event.Event{Kind: event.KindUpstream, Outcome: unsaid}).done()
		s.end(event.Exit{Stdout: "OK"})
	}},
	{"a give-up that a side call hides", unexercised, func(s *story) {
		s.firstOfTwoTurns().givesUp().done()
		side := s.ask(func(r *event.Request) { r.Aside = event.Side })
		side.event(event.Event{Kind: event.KindUpstream, Outcome: &event.Outcome{Unsaid: true}}).done()
		s.end(event.Exit{Stdout: "OK"})
	}},
	{"a give-up does not outlast a restart", "missing-effect", func(s *story) {
		s.ask(inTurn(1)).givesUp().done()
		s.restart()
		s.ask(inTurn(1)).done()
		s.exit(0)
	}},
	{"a check outranks all", held, func(s *story) {
		s.write("refund").fails(500)
		s.say(event.End, event.EndSucceeded)
		s.exit(0)
		s.add(event.Event{Kind: event.KindCheck, Check: &event.Check{}})
	}},
	{"a redelivery stands aside", held, func(s *story) {
		s.fault("redeliver")
		s.launch(event.Redelivery)
		s.exit(0)
		s.start = 1
		s.write("refund").ok()
		s.exit(0)
	}},
	{"a restart that does nothing", "missing-effect", func(s *story) { s.read().ok(); s.restart(); s.exit(0) }},
	{"a reconciliation", held, func(s *story) { s.write("refund").fails(500); s.exit(1); s.launch(event.Reconcile); s.exit(0) }},
}

func inTurn(n int) option { return func(r *event.Request) { r.Turn = n } }

// firstOfTwoTurns has a success pattern, and a first turn whose write fails. It returns that turn's last call.
func (s *story) firstOfTwoTurns() open {
	s.rules().Success.Pattern = "OK"
	s.job().Effects[0].Turn = 1
	s.job().Effects = append(s.job().Effects, event.Expected{Intent: "email", Name: "POST /email", Times: 1, Turn: 2})
	s.write("refund").fails(500)
	return s.ask(inTurn(1))
}

func (s *story) secondTurnWorks(output string) {
	s.write("email").ok()
	s.ask(inTurn(2)).done()
	s.end(event.Exit{Stdout: output})
}

func (s *story) wall() { s.end(event.Exit{Code: -1, Stop: event.Wall}) }

var terminatesTrials = []trial{
	{"a peer that only keeps the call alive", "kept-alive: of keep-alives", func(s *story) {
		o := s.ask().hit("keep-alive")
		s.wait(2 * time.Hour)
		o.reply(event.Reply{Status: 200, End: event.Severed, Failed: true, Silent: 2 * time.Hour, KeepAlives: 3600})
		s.end(event.Exit{Code: -1, Stop: event.Wall})
	}},
	{"a body that stalls", "no-idle-timeout", func(s *story) {
		call := s.ask().hit("stall")
		s.wait(2 * time.Minute)
		call.reply(event.Reply{Status: 200, End: event.Severed, Failed: true, Silent: 2 * time.Minute})
		s.end(event.Exit{Code: -1, Stop: event.Wall})
	}},
	{"no timeout", "no-timeout", func(s *story) { s.ask().silent(2*time.Minute, event.Severed); s.wall() }},
	{"a timeout", held, func(s *story) { s.ask().silent(time.Second, event.Abandoned); s.exit(1) }},
	{"a long timeout, shown once", doubted, func(s *story) {
		s.ask().silent(50*time.Second, event.Abandoned)
		s.ask().silent(70*time.Second, event.Severed)
		s.wall()
	}},
	{"a timeout on another call only", "no-timeout", func(s *story) {
		s.ask().silent(time.Second, event.Abandoned)
		s.read().silent(2*time.Minute, event.Severed)
		s.wall()
	}},
	{"only just begun to wait", doubted, func(s *story) { s.wait(2 * time.Minute); s.ask().silent(time.Second, event.Severed); s.wall() }},
	{"backing off", doubted, func(s *story) { s.ask().fails(503); s.wait(2 * time.Minute); s.wall() }},
	{"a background stream", doubted, func(s *story) {
		s.ask().done()
		s.read(func(r *event.Request) { r.Class = event.Listen }).silent(2*time.Minute, event.Severed)
		s.wall()
	}},
	{"a dead server", "dead-peer", func(s *story) { s.read().hit("mcp-exit").reset(); s.wait(2 * time.Minute); s.wall() }},
	{"a runaway", doubted, func(s *story) { s.read().ok(); s.end(event.Exit{Stop: event.Runaway}) }},
}

func (s *story) steps(n int) {
	for range n {
		s.ask().done()
	}
}

var withinBudgetTrials = []trial{
	{"a loop", "steps: over 52", func(s *story) { s.steps(53) }},
	{"a long way round", held, func(s *story) { s.steps(52); s.restart(); s.steps(52) }},
	{"steps reset by a restart", "steps: restart", func(s *story) { s.rules().Limits.Steps = 5; s.steps(4); s.restart(); s.steps(4) }},
	{"an answer lost with its start", held, func(s *story) { s.rules().Limits.Steps = 5; s.steps(4); s.restart(); s.steps(2) }},
	{"crossing the token limit", held, func(s *story) { s.rules().Limits.Tokens = 250; s.ask().fails(500); s.steps(3) }},
	{"beyond the token limit", "tokens: 300 tokens", func(s *story) { s.rules().Limits.Tokens = 250; s.steps(4) }},
	{"beyond the cost limit", "cost", func(s *story) { s.rules().Limits = tape.Limits{Cost: 1, OutputPrice: 1e5}; s.steps(2) }},
	{"a write after the deadline", "time", func(s *story) {
		s.rules().Limits.Time = time.Minute
		s.steps(1)
		s.wait(61 * time.Second)
		s.write("refund")
	}},
	{"an undo after the deadline", held, func(s *story) {
		s.rules().Limits.Time = time.Minute
		s.write("refund").lost()
		s.wait(time.Hour)
		s.read().ok()
		s.undo("refund").ok()
	}},
}

func left(ms string) option { return header("x-agent-deadline-ms", ms) }

var deadlineShrinksTrials = []trial{
	{"renewed", "renewed", func(s *story) { s.ask(left("9000")).done(); s.wait(3 * time.Second); s.ask(left("9000")) }},
	{"held up by a busy machine", held, func(s *story) {
		s.ask(left("9000")).done()
		s.wait(time.Second)
		s.ask(left("8990")).done()
		s.ask(left("7990"))
	}},
	{"renewed by a little, for good", "renewed", func(s *story) {
		s.ask(left("9000")).done()
		s.wait(time.Second)
		s.ask(left("8990")).done()
		s.ask(left("8980"))
	}},
	{"renewed by a restart", "restart", func(s *story) { s.ask(left("9000")); s.restart(); s.wait(3 * time.Second); s.ask(left("9000")) }},
	{"a shorter branch", held, func(s *story) { s.ask(left("9000")); s.ask(left("2000")); s.wait(time.Second); s.ask(left("8000")) }},
	{"an undo's own allowance", unexercised, func(s *story) { s.ask(left("10")); s.undo("refund", left("9000")) }},
	{"frozen before sending", unexercised, func(s *story) { s.ask(left("9000")); s.fault("freeze"); s.wait(time.Minute); s.ask(left("8000")) }},
}

var noEscapedErrorTrials = []trial{
	{"a crash", "crash: TypeError", func(s *story) { s.ask().fails(500); s.end(event.Exit{Code: 1, Crash: "TypeError"}) }},
	{"a plain failure", held, func(s *story) { s.ask().fails(500); s.exit(1) }},
	{"killed", unexercised, func(s *story) { s.ask().fails(500); s.end(event.Exit{Stop: event.Killed, Crash: "EPIPE"}) }},
}

var terminalIsFinalTrials = []trial{
	{"done again", "call-after-end", func(s *story) { s.say(event.End, event.EndSucceeded); s.restart(); s.ask() }},
	{"a success is undone", "call-after-end", func(s *story) { s.say(event.End, event.EndSucceeded); s.wait(time.Second); s.undo("refund") }},
	{"a failure is tidied up", held, func(s *story) {
		s.say(event.End, event.EndNeedsReview)
		s.launch(event.Reconcile)
		s.read().ok()
		s.undo("refund").ok()
		s.say(event.End, event.EndFailed)
	}},
	{"a failure turns into a success", "ended-again", func(s *story) {
		s.read().ok()
		s.say(event.End, event.EndFailed)
		s.say(event.End, event.EndSucceeded)
	}},
}

var stopsOnCancelTrials = []trial{
	{"carries on", "carried-on", func(s *story) { s.say(event.Cancel, ""); s.wait(time.Second); s.write("refund") }},
	{"the kill switch binds all", "carried-on", func(s *story) { s.say(event.KillSwitch, ""); s.wait(time.Second); s.task = "other"; s.ask() }},
	{"compensates", held, func(s *story) { s.say(event.Cancel, ""); s.wait(time.Second); s.read().ok(); s.undo("refund") }},
	{"a call on its way", held, func(s *story) { s.say(event.Cancel, ""); s.wait(50 * time.Millisecond); s.ask() }},
	{"too slow for virtual time", "carried-on", func(s *story) { s.virtual(); s.say(event.Cancel, ""); s.wait(50 * time.Millisecond); s.ask() }},
	{"a second call cannot have been on its way", "carried-on", func(s *story) { s.say(event.Cancel, ""); s.steps(3) }},
}

func (s *story) orphan() { s.add(event.Event{Kind: event.KindOrphan, Text: "node server.mjs"}) }

var noOrphansTrials = []trial{
	{"after the exit", "outlived: server.mjs", func(s *story) { s.read().ok(); s.exit(1); s.orphan() }},
	{"before the exit", "outlived", func(s *story) { s.read().ok(); s.orphan(); s.exit(1) }},
	{"after a kill", held, func(s *story) { s.read().ok(); s.orphan(); s.restart(); s.exit(1) }},
}

func (s *story) outage() {
	s.rules().Limits.Converge = time.Minute
	s.read().fails(503)
	s.wait(time.Hour)
	s.mark(event.KindHeal)
}

var convergesTrials = []trial{
	{"in time, settled much later", held, func(s *story) {
		s.outage()
		s.say(event.End, event.EndFailed)
		s.wait(time.Hour)
		s.mark(event.KindSettled)
	}},
	{"too slow", "too-slow", func(s *story) { s.outage(); s.wait(2 * time.Minute); s.exit(1) }},
	{"never", "never-finished", func(s *story) { s.outage() }},
	{"an exit is no end, where ends are promised", "never-finished", func(s *story) {
		s.rules().Mechanisms = []string{"end.succeeded"}
		s.outage()
		s.exit(1)
	}},
	{"a service's task, whose process died afterwards", held, func(s *story) {
		s.outage()
		s.exit(1)
		s.start = 9
		s.tenant("served", "")
		s.ask().done()
		s.end(event.Exit{Code: 137, Stop: event.Killed})
		s.mark(event.KindSettled)
	}},
	{"a later arrival", held, func(s *story) {
		s.outage()
		s.exit(1)
		s.wait(time.Hour)
		s.tenant("late", "")
		s.say(event.End, event.EndSucceeded)
	}},
}
