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
}

type foreignValue struct {
	text    string
	arrival int // of the second conversation
}

func (a *apart) watch(e *event.Event) {
	if e.Job != nil && e.Job.Beside != nil {
		a.meet(e, e.Job.Beside)
	}
	a.voided = a.voided || e.Doubt != nil && e.Doubt.Voids && e.Task == ""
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
	// A service that turns the second caller away, or keeps it waiting for good, has shown nothing.
	if e.Request != nil && t.Job.Beside != nil {
		a.Exercise()
	}
}

func (a *apart) meet(arrival *event.Event, n *event.Neighbour) {
	if a.foreign == nil {
		a.foreign = map[string][]foreignValue{}
	}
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
		return
	}
}
