package reports

import (
	"cmp"
	"strconv"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// describeRequest words what a caller sent to a service.
func describeRequest(d *event.Delivery) string {
	if d.Request.IsSubmit() {
		return "the task was submitted: " + brief(d.Request.Body())
	}
	sent := "the caller sent"
	if d.Cause != event.First {
		sent += " again"
	}
	return joinSet(" ", sent, d.Request.Method, d.Request.Path, brief(d.Request.Body()))
}

// describeAnswer words a service's answer, with its text or what makes it a failure.
func describeAnswer(c *event.Claim) string {
	if c.Answer.IsSubmit() {
		return joinSet(": ", "the submit line exited "+strconv.Itoa(c.Code), brief(c.Answer.Body()))
	}
	reading := answers.Read(c.Status, c.Answer)
	said := cmp.Or(reading.Text, c.Answer.Text)
	if c.Forgone == event.HangUp {
		return joinSet(", having read: ", "the caller hung up", brief([]byte(said)))
	}
	if c.State == event.ClaimFailed {
		return joinSet(" ", "the service answered", status(c.Status)) + ", a failure: " + brief([]byte(reading.Problem))
	}
	return joinSet(": ", "the service answered "+status(c.Status), brief([]byte(said)))
}

// messageOf returns the request or the answer that an event holds, if any.
func messageOf(e *event.Event) *event.Message {
	switch {
	case e.Delivery != nil:
		return e.Delivery.Request
	case e.Claim != nil:
		return e.Claim.Answer
	}
	return nil
}

func messageParts(m *event.Message) []part {
	return []part{
		{Title: "Body", Text: readable(m.Body())},
		{Title: "Headers", Text: headerText(m.Header), Folded: true},
	}
}

// A shownRequest is one that a caller sent to a service, with its answer if it got one.
type shownRequest struct {
	N      int              `json:"n"`
	Task   string           `json:"task"`
	Method string           `json:"method"`
	Path   string           `json:"path"`
	Body   string           `json:"body,omitempty"`
	Status int              `json:"status"`
	Claim  event.ClaimState `json:"claim,omitempty"`
	Answer string           `json:"answer,omitempty"`
	Text   string           `json:"text,omitempty"`
}

// A requestKey is the same for a caller's request and its answer.
type requestKey struct {
	task   string
	n      int
	beside bool
}

func keyOfRequest(e *event.Event) requestKey {
	return requestKey{e.Task, messageOf(e).N, e.Delivery != nil && e.Delivery.Beside || e.Claim != nil && e.Claim.Beside}
}

func showRequests(events []event.Event) []shownRequest {
	shown, place := []shownRequest{}, map[requestKey]int{}
	for i := range events {
		e := &events[i]
		m := messageOf(e)
		if m == nil {
			continue
		}
		if e.Delivery != nil {
			place[keyOfRequest(e)] = len(shown)
			shown = append(shown, shownRequest{N: e.N, Task: e.Task, Method: m.Method, Path: m.Path, Body: m.Text})
		} else if at, asked := place[keyOfRequest(e)]; asked {
			r := &shown[at]
			r.Status, r.Claim = e.Claim.Status, e.Claim.State
			r.Answer, r.Text = m.Text, answers.Read(e.Claim.Status, m).Text
		}
	}
	return shown
}
