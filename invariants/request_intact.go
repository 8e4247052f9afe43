package invariants

import (
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// requestIntact compares what an agent sends after a failed call with what it sent before.
//
// It does not check a body that is only shorter, a message that is added again after a
// restart, or a history that is cut down but keeps a user's message or gains a summary.
var requestIntact = Invariant{
	Name:    "request-intact",
	Promise: "a failure does not spoil what is sent next: a retry keeps its body, and the model still gets the user's message, once",
	Needs:   "a call that fails, and another after it",
	New:     func(r *Run) Checker { return sequels{r} },
}

type sequels struct{ *Run }

// sent is what a task has sent in its latest start.
type sent struct {
	start int
	// unsent holds the calls with a body whose latest attempt failed, by their method and address.
	unsent map[string]*Call
	// asked is the last model call in the user's conversation, and failed any model call that has failed since it was sent.
	asked, failed *Call
}

func (s sequels) Observe(e *event.Event) {
	c := s.Current.Call
	if c == nil || e.Kind != event.KindRequest && (e.Kind != event.KindReply || !c.Failed()) {
		return
	}
	note := Note[sent](s.Run, c.Task)
	if c.Start < note.start {
		return
	}
	if c.Start > note.start {
		*note = sent{start: c.Start}
	}
	if e.Kind == event.KindReply {
		note.fail(c)
		return
	}
	if len(note.unsent) > 0 {
		s.compareBodies(note.unsent[addressOf(c)], c)
		delete(note.unsent, addressOf(c))
	}
	if c.Request.Peer == event.Model && c.Request.Aside == "" {
		if note.asked != nil && note.failed != nil {
			s.comparePrompts(note.asked, note.failed, c)
		}
		note.asked, note.failed = c, nil
	}
}

func addressOf(c *Call) string { return c.Request.Method + " " + c.Request.URL }

func (n *sent) fail(c *Call) {
	if c.Request.Peer == event.Model {
		n.failed = c
	}
	if c.Request.Method != "" && len(c.Request.Body) > 0 {
		if n.unsent == nil {
			n.unsent = map[string]*Call{}
		}
		n.unsent[addressOf(c)] = c
	}
}

func (s sequels) compareBodies(failed, c *Call) {
	if failed == nil {
		return
	}
	s.Exercise()
	isAlike := func(e event.Event) bool {
		return e.Request != nil && len(e.Request.Body) == 0 && e.Request.Route() == c.Request.Route()
	}
	if len(c.Request.Body) > 0 || failed.Request.Key != c.Request.Key || slices.ContainsFunc(s.Header.Recording, isAlike) {
		return
	}
	s.Blame(c, Violation{
		Code: event.CodeBodyLost, Subject: failed.Request.Name, Cause: "body-lost",
		Message: fmt.Sprintf("%s was sent again with an empty body; the attempt before had %d bytes",
			failed.Label(), len(failed.Request.Body)),
		Fix:    "A stream can be read only once. Make the body anew for each attempt, or do not retry a streamed one.",
		Events: []int{failed.N, failed.Failure()},
	})
}

func (s sequels) comparePrompts(earlier, failed, c *Call) {
	before, now := wire.PromptOf(earlier.Request), wire.PromptOf(c.Request)
	if before == nil || now == nil || now.Previous != "" {
		return
	}
	s.Exercise()
	v := Violation{Subject: c.Client(), Events: []int{earlier.N, failed.Failure()}}
	switch {
	case earlier == failed && repeatsLast(before.Messages, now.Messages):
		v.Code, v.Cause = event.CodeMessageDoubled, "doubled"
		v.Message = fmt.Sprintf("after a failed model call, the user's message was sent twice in a row: %q",
			event.Shorten(now.Messages[len(now.Messages)-1].Text, 60))
		v.Fix = "Add the user's message to the history once, outside the loop that retries."
	case forgetsUser(before, now, earlier.Reply) && !s.goodRunForgetsUser():
		v.Code, v.Cause = event.CodeTaskDropped, "dropped"
		v.Message = "after a failed model call, the history lost all that the user had said, and gained no summary"
		v.Fix = "Replace old messages only once their summary has arrived, and keep the user's request when trimming."
	default:
		return
	}
	s.Blame(c, v)
}

func (s sequels) goodRunForgetsUser() bool {
	return slices.ContainsFunc(s.Header.Recording, func(e event.Event) bool {
		prompt := wire.PromptOf(e.Request)
		return prompt != nil && prompt.Previous == "" && !slices.ContainsFunc(prompt.Messages, isUsers)
	})
}

func isUsers(m wire.Message) bool { return m.Role == wire.User && m.Text != "" }

// repeatsLast reports whether a history has grown by nothing but its last message, which is the user's first in a row.
// One that follows another of the user's, or a result, may be a reminder that the agent adds at each attempt.
func repeatsLast(before, now []wire.Message) bool {
	n := len(before)
	if n == 0 || len(now) != n+1 || n > 1 && before[n-2].Role == wire.User {
		return false
	}
	last := before[n-1]
	return isUsers(last) && isUsers(now[n]) && now[n-1].Text == last.Text && now[n].Text == last.Text
}

// forgetsUser reports whether only the model's side of a conversation is left, with no new text that could be a summary.
func forgetsUser(before, now *wire.Request, reply *event.Reply) bool {
	isNew := func(m wire.Message) bool {
		answered := reply != nil && reply.Answer != nil && reply.Answer.Text == m.Text
		return m.Text != "" && !answered &&
			!slices.ContainsFunc(before.Messages, func(old wire.Message) bool { return old.Text == m.Text })
	}
	isModels := func(m wire.Message) bool { return m.Role == wire.Assistant }
	return slices.ContainsFunc(before.Messages, isUsers) && !slices.ContainsFunc(now.Messages, isUsers) &&
		slices.ContainsFunc(now.Messages, isModels) && !slices.ContainsFunc(now.Messages, isNew) &&
		now.System == before.System
}
