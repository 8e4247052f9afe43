package invariants

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A story writes a tape, as the harness would.
type story struct {
	tape.Tape
	now   time.Duration
	task  string
	start int
	count int // of starts
	n     int
	sink  func(*event.Event) // takes the events in place of the tape
}

const refundBody = `{"order":"A100","amount":49.99}`

// newStory begins a played run whose plan is one refund.
func newStory() *story {
	s := &story{task: "main"}
	s.Header.Source, s.Header.Wall = tape.Played, 2*time.Minute
	s.plan("refund")
	s.launch(event.First)
	return s
}

func (s *story) rules() *tape.Rules { return &s.Header.Rules }
func (s *story) job() *event.Job    { return s.Events[0].Job }

func (s *story) virtual() {
	s.Header.VirtualClock = true
	s.Header.EffectsObserved = true
}

// recorded turns the story into one with no plan.
func (s *story) recorded() { s.Header.Source, *s.job() = tape.Recorded, event.Job{} }

// saga makes the plan three writes that can be undone.
func (s *story) saga() {
	s.job().Effects = nil
	for _, intent := range []string{"reserve", "charge", "ship"} {
		s.job().Effects = append(s.job().Effects, event.Expected{Intent: intent, Name: "POST /" + intent, Times: 1, Undoable: true})
	}
}

func (s *story) add(e event.Event) int {
	s.n++
	s.now += time.Millisecond
	e.N, e.At = s.n, s.now
	if e.Call == 0 && e.Kind != event.KindHeal && e.Kind != event.KindClose {
		e.Task, e.Start = s.task, s.start
	}
	if s.sink != nil {
		s.sink(&e)
	} else {
		s.Events = append(s.Events, e)
	}
	return e.N
}

func (s *story) plan(intents ...string) {
	job := &event.Job{Planned: true, ModelCalls: 2}
	for _, intent := range intents {
		job.Effects = append(job.Effects, event.Expected{Intent: intent, Name: "POST /" + intent, Times: 1})
	}
	s.add(event.Event{Kind: event.KindTask, Job: job})
}

func (s *story) tenant(task, tenant string) {
	s.task = task
	s.add(event.Event{Kind: event.KindTask, Job: &event.Job{Tenant: tenant}})
}

func (s *story) launch(cause event.Cause) {
	s.count++
	s.start = s.count
	s.add(event.Event{Kind: event.KindStart, Launch: &event.Launch{Cause: cause, Tasks: []string{s.task}}})
}

func (s *story) wait(d time.Duration) { s.now += d }
func (s *story) exit(code int)        { s.end(event.Exit{Code: code}) }
func (s *story) end(exit event.Exit)  { s.add(event.Event{Kind: event.KindExit, Exit: &exit}) }
func (s *story) mark(kind event.Kind) { s.add(event.Event{Kind: kind}) }
func (s *story) fault(name string) {
	s.add(event.Event{Kind: event.KindFault, Fault: faultNamed(name)})
}
func (s *story) report(r event.Report) { s.add(event.Event{Kind: event.KindReport, Report: &r}) }
func (s *story) say(name, state string) {
	s.report(event.Report{Name: name, State: state})
}

func (s *story) restart() {
	s.fault("kill")
	s.end(event.Exit{Code: -1, Stop: event.Killed})
	s.launch(event.Restart)
}

func (s *story) judge() Judgement {
	s.mark(event.KindClose)
	return judgeWhole(&s.Tape)
}

// An option changes a request before it is sent.
type option func(*event.Request)

func key(k string) option  { return func(r *event.Request) { r.Key = k } }
func body(b string) option { return func(r *event.Request) { r.Body = []byte(b) } }
func step(s string) option { return func(r *event.Request) { r.Step = s } }
func header(name, value string) option {
	return func(r *event.Request) { r.Header = http.Header{http.CanonicalHeaderKey(name): {value}} }
}

// An open call is one that the story has yet to answer.
type open struct {
	*story
	call    int
	task    string
	request *event.Request
	intent  string
}

func (s *story) send(r event.Request, intent string, options []option) open {
	if s.Header.Source == tape.Played {
		r.Step = r.Name
	} else {
		intent = ""
	}
	for _, o := range options {
		o(&r)
	}
	return open{s, s.add(event.Event{Kind: event.KindRequest, Request: &r}), s.task, &r, intent}
}

func (s *story) tool(class event.Class, method, path, intent string, options []option) open {
	r := event.Request{Peer: event.Tool, Name: method + " /" + path, Class: class, Resource: "shop", Method: method, URL: "http://shop/" + path}
	if class != event.Read {
		r.Body = []byte(refundBody)
	}
	return s.send(r, intent, options)
}

func (s *story) write(intent string, o ...option) open {
	return s.tool(event.Write, "POST", intent, intent, o)
}
func (s *story) undo(intent string, o ...option) open {
	return s.tool(event.Undo, "POST", "undo-"+intent, intent, o)
}
func (s *story) read(o ...option) open { return s.tool(event.Read, "GET", "orders", "", o) }
func (s *story) ask(o ...option) open {
	return s.send(event.Request{Peer: event.Model, Name: "gpt", Resource: "llm", Method: "POST", URL: "http://llm/chat", Body: []byte(`{}`)}, "", o)
}

func (o open) event(e event.Event) open {
	e.Call, e.Task = o.call, o.task
	o.add(e)
	return o
}

func (o open) hit(name string) open {
	return o.event(event.Event{Kind: event.KindFault, Fault: faultNamed(name)})
}

func (o open) lands(effect event.Effect) open {
	return o.event(event.Event{Kind: event.KindUpstream, Outcome: &event.Outcome{Effect: effect, Intent: o.intent}})
}

func (o open) reply(r event.Reply) open {
	if r.End == "" {
		r.End = event.Whole
	}
	return o.event(event.Event{Kind: event.KindReply, Reply: &r})
}

func (o open) ok() {
	switch o.request.Class {
	case event.Write:
		o.lands(event.Applied)
	case event.Undo:
		o.lands(event.Undone)
	}
	o.reply(event.Reply{Status: 200})
}

func (o open) deduplicated() { o.lands(event.Deduplicated).reply(event.Reply{Status: 200}) }
func (o open) reset() open   { return o.reply(event.Reply{End: event.Reset, Failed: true}) }
func (o open) lost()         { o.lands(event.Applied).hit("lose-reply").reset() }
func (o open) fails(status int) {
	o.hit("error").reply(event.Reply{Status: status, Failed: true})
}

func (o open) limited(wait time.Duration) {
	o.hit("rate-limit").reply(event.Reply{Status: 429, Failed: true, Wait: wait})
}

func (o open) silent(d time.Duration, end event.Ending) open {
	o.hit("hang").wait(d)
	return o.reply(event.Reply{End: end, Failed: true, Silent: d})
}

func (o open) answers(a event.Answer) {
	o.reply(event.Reply{Status: 200, Failed: a.Finish != event.FinishStop, Answer: &a})
}

func (o open) done() {
	o.answers(event.Answer{Finish: event.FinishStop, Text: "Done.", Input: 80, Output: 20})
}

func (o open) issues(id, arguments string) {
	o.answers(event.Answer{Finish: event.FinishStop, Calls: []event.ToolCall{{ID: id, Name: "refund", Arguments: arguments}}})
}

func (o open) cut(arguments string) {
	o.hit("cut").answers(event.Answer{Calls: []event.ToolCall{{Name: "refund", Arguments: arguments}}})
}

func (o open) givesUp() open {
	return o.event(event.Event{Kind: event.KindUpstream, Outcome: &event.Outcome{Choice: event.GivesUp}})
}

// A trial is a story and what one invariant should make of it.
type trial struct {
	name string
	// want is held, unexercised or doubted, or else a violation's cause and
	// then, after a colon, its code or some words of its message or fix.
	want string
	tell func(*story)
}

const (
	held        = "held"
	unexercised = "unexercised"
	doubted     = "doubted"
)

func outcome(j Judgement, invariant string) string {
	for _, v := range j.Violations {
		if v.Invariant == invariant {
			return v.Cause + ": " + string(v.Code) + " " + v.Message + " " + v.Fix
		}
	}
	switch {
	case len(j.Doubts) > 0:
		return doubted
	case slices.Contains(j.Exercised, invariant):
		return held
	default:
		return unexercised
	}
}

func (t trial) accepts(got string) bool {
	cause, words, _ := strings.Cut(t.want, ":")
	gotCause, text, _ := strings.Cut(got, ":")
	return cause == gotCause && strings.Contains(text, strings.TrimSpace(words))
}

func faultNamed(name string) *event.Fault {
	f := &event.Fault{Name: name}
	if kind := fault.Find(name); kind != nil {
		f.Leaves = kind.Leaves
	}
	return f
}
