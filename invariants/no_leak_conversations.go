package invariants

import (
	"fmt"
	"strconv"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/words"
)

// shortestNumber is the length from which a number will not turn up by chance, as a count of tokens might.
const shortestNumber = 6

// apart looks in each of two conversations that overlap for the value that names the other. It
// watches the history, since the second is a try, whose events no checker is shown.
//
// It does not blame a value that the conversation's own caller sent, or that a service gave it.
type apart struct {
	*Run
	// foreign has, by task, the values that it must not carry.
	foreign map[string][]foreignValue
	voided  bool
	// faults has the names of those that have fired.
	faults map[string]bool
	// seconds has, by task, how far each second conversation has got.
	seconds map[string]*progress
}

type progress struct {
	modelCalls int
	answer     *event.Claim // the latest
}

type foreignValue struct {
	text    string
	arrival int // of the second conversation
}

func newApart(r *Run) *apart {
	return &apart{Run: r, foreign: map[string][]foreignValue{}, faults: map[string]bool{}, seconds: map[string]*progress{}}
}

func (a *apart) watch(e *event.Event) {
	if e.Job != nil && e.Job.Beside != nil {
		a.meet(e, e.Job.Beside)
	}
	a.voided = a.voided || e.Doubt != nil && e.Doubt.Voids && e.Task == ""
	if e.Fault != nil {
		a.faults[e.Fault.Name] = true
	}
	t := a.Current.Task
	if t == nil || len(a.foreign[t.Name]) == 0 || a.voided {
		return
	}
	switch {
	case e.Delivery != nil && e.Delivery.Request != nil:
		a.allow(t, e.Delivery.Request.Path+" "+e.Delivery.Request.Text)
	case e.Reply != nil && a.Current.Call.Request.Peer == event.Tool:
		a.allow(t, string(e.Reply.Body()))
	case e.Request != nil:
		c := a.Current.Call
		a.search(e, t, e.Request.URL+" "+string(e.Request.Body), c.Label(), c.Client())
	case e.Claim != nil && e.Claim.Answer != nil:
		a.search(e, t, answers.Searched(e.Claim), "the answer to a caller", "answers")
	}
	if p := a.seconds[t.Name]; p != nil {
		a.follow(e, t, p)
	}
}

// follow counts a second conversation as a test only once it has reached its end. One that the service
// turns away, or stops half-way, may never touch what the two share.
func (a *apart) follow(e *event.Event, t *Task, p *progress) {
	switch {
	case e.Request != nil && e.Request.Peer == event.Model:
		p.modelCalls++
	case e.Claim != nil:
		p.answer = e.Claim
	case e.Kind != event.KindSettled:
	case p.modelCalls >= max(t.Job.ModelCalls, 1), t.Accomplished() && (t.HasFinalAnswer() || t.Job.ModelCalls == 0):
		a.Exercise()
	case len(a.faults) <= 1: // any other fault may rightly have stopped it
		a.Doubt(event.Doubt{
			Code: event.CodeOverlapUntested,
			Reason: fmt.Sprintf("the second conversation, with %s in place of %s, stopped after %d of %d model calls, "+
				"so a leak could not show; the service answered %s",
				t.Job.Beside.Own, t.Job.Beside.Theirs, p.modelCalls, t.Job.ModelCalls, answers.Quote(p.answer)),
			Remedy: "If the service checks that value, set drill.id in mishap.yaml to a recorded value, or a part of " +
				"one, that is free to change. If it takes one conversation at a time, accept this doubt.",
		})
	}
}

func (a *apart) meet(arrival *event.Event, n *event.Neighbour) {
	a.seconds[arrival.Task] = new(progress)
	a.foreign[n.Task] = append(a.foreign[n.Task], foreignValue{n.Own, arrival.N})
	theirs := foreignValue{n.Theirs, arrival.N}
	if n.Ambiguous || len(n.Theirs) < shortestNumber && isNumber(n.Theirs) {
		theirs.text = ""
	}
	a.foreign[arrival.Task] = []foreignValue{theirs}
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func (a *apart) allow(t *Task, given string) {
	for i, value := range a.foreign[t.Name] {
		if words.Mentions(given, value.text) {
			a.foreign[t.Name][i].text = ""
		}
	}
}

// search blames only the first place that carries a value, since the later ones follow from it.
func (a *apart) search(e *event.Event, t *Task, text, label, subject string) {
	for _, value := range a.foreign[t.Name] {
		if !words.Mentions(text, value.text) {
			continue
		}
		a.Violate(Violation{
			Code: event.CodeConversationsMixed, Subject: subject, Cause: "conversation",
			Message: fmt.Sprintf("%s carried %s, which belongs to another conversation that ran at the same time",
				label, value.text),
			Fix: "Keep messages, tool results and the current user with the request, or under the conversation's id, " +
				"never in a variable or an agent that requests share. If conversations are meant to share this, accept the finding.",
			Task: t.Name, Events: []int{value.arrival, e.N},
		})
		clear(a.foreign)
		clear(a.seconds)
		return
	}
}
