package caller

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

var (
	// conversationID is the name of a value that tells one conversation from another.
	conversationID = regexp.MustCompile(`(session|thread|conversation|chat)(id|key)$|[.](session|thread|conversation)$`)
	// whoCalls is the name of one that tells who is calling.
	whoCalls = regexp.MustCompile(`(^|[.]|^x)(user|username|customer|account|sender|from|phone|email|tenant)(id)?$|` +
		`^(authorization|cookie|xapikey)$`)
)

// whole is all that a step sends.
func (s Step) whole() string { return fmt.Sprintln(s.Request.Path, s.Request.Header, s.Request.Text) }

// Waits reports whether the service does the next step's work before it answers.
func (c Conversation) Waits() bool { return !c.Step().leavesWork() }

// CanSkipAnswer reports whether the request after the next one is a new turn that needs nothing from its answer.
func (c Conversation) CanSkipAnswer() bool {
	next := Conversation{c.Script, c.At + 1}
	return next.At < len(c.Script) && !next.Polls() && next.Step().Recorded != nil && !c.Feeds(c.At+1)
}

// Feeds reports whether the nth step, a later one, carries a value from the next step's answer.
func (c Conversation) Feeds(n int) bool {
	if c.Step().Recorded == nil {
		return false
	}
	for place, values := range valuesOf(c.Step().Recorded) {
		for _, value := range values {
			if c.mayCarry(place, value) && !mentions(c.Step().whole(), value) && mentions(c.Script[n].whole(), value) {
				return true
			}
		}
	}
	return false
}

// GoesOnUnanswered reports whether the caller could hold the rest of the conversation without the next step's answer.
func (c Conversation) GoesOnUnanswered() bool {
	for n := c.At + 1; n < len(c.Script); n++ {
		if c.Feeds(n) {
			return false
		}
	}
	return c.CanSkipAnswer()
}

// Separable reports whether a copy of the script is a conversation of its own, as far as the service can tell.
// With no id for it, a second turn or a caller's name shows that the service may rightly take the two for one.
func (s Script) Separable() bool {
	var turns, named, identified int
	for at, step := range s {
		c := Conversation{s, at}
		if c.Polls() || step.Calls == 0 {
			continue
		}
		turns++
		if c.hasConversationID() {
			identified++
		}
		if slices.ContainsFunc(step.places(), whoCalls.MatchString) {
			named++
		}
	}
	return turns > 0 && identified == turns || turns == 1 && named == 0
}

// hasConversationID reports whether the next step names its conversation, begins one that the
// service names in its answer, or brings the whole history with it.
func (c Conversation) hasConversationID() bool {
	step := c.Step()
	if gjson.Get(step.Request.Text, "messages").IsArray() || inPath.MatchString(step.Request.Path) ||
		slices.ContainsFunc(step.places(), conversationID.MatchString) {
		return true
	}
	for n := range c.Script {
		later := Conversation{c.Script, n}
		if n < c.At && later.Feeds(c.At) || n > c.At && !later.Polls() && c.Feeds(n) {
			return true
		}
	}
	return false
}

// places lists the bare names of a request's headers and values.
func (s Step) places() (places []string) {
	for name := range s.Request.Header {
		places = append(places, bare(name))
	}
	walk("", gjson.Parse(s.Request.Text), func(place string, _ gjson.Result) { places = append(places, bare(place)) })
	return places
}

// Can lists the moves that the caller can fairly make during the next step, sending again and overlapping aside.
func (c Conversation) Can() (moves []event.Move) {
	if c.Waits() {
		moves = append(moves, event.HangUp)
	}
	if c.Waits() && c.CanSkipAnswer() && (Conversation{c.Script, c.At + 1}).Waits() {
		moves = append(moves, event.SendNext)
	}
	return moves
}

// FindsBusy reports whether an answer turns the next step away only because an earlier turn seems to be running.
// A request to another place, such as an approval, may rightly conflict for good with a turn that was left undone.
func (c Conversation) FindsBusy(claim *event.Claim) bool {
	step := c.Step()
	isTurn := slices.ContainsFunc(c.Script[:c.At], func(earlier Step) bool {
		return earlier.Request.Method == step.Request.Method && earlier.Request.Path == step.Request.Path
	})
	return isTurn && !c.Polls() && step.Recorded != nil && step.Recorded.State != event.ClaimFailed &&
		claim.State == event.ClaimFailed && answers.SaysBusy(claim.Status, claim.Answer)
}
