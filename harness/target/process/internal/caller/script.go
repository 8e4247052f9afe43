// Package caller plays the one who sent requests to a recorded service. It says
// what to send next and what each answer claims, and does no sending itself.
package caller

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Script is the requests of one task, in order.
type Script []Step

// A Step is one request, and what came of it when it was recorded.
type Step struct {
	Request event.Message
	// Recorded is nil for a request that the user wrote down.
	Recorded *event.Claim
	// Calls counts those that the service had made, in all, by the time of the next request.
	Calls int

	// callback names the call, if any, by which the service said how the work behind its answer went.
	callback string
	// namesCallback means that the request gave its address, so that it is no guess.
	namesCallback bool
	// sounded holds the names of the writes whose bodies would pass for a claim of success.
	sounded map[string]bool
	// writes names those that came between the request and the next.
	writes []string
	// earlier has the answers to a poll, before the one that ended it.
	earlier []string
	// behind counts the calls that came after the answer, and writesBehind means that one changed something.
	behind       int
	writesBehind bool
}

// FromRecording returns the requests on a tape. There are none unless its agent is a service.
func FromRecording(events []event.Event) (script Script) {
	var open, calls int
	place := map[int]int{}
	for i := range events {
		switch e := &events[i]; {
		case e.Delivery != nil && e.Delivery.Request != nil && !e.Delivery.Request.IsSubmit():
			place[e.Delivery.Request.N] = len(script)
			script = append(script, Step{Request: *e.Delivery.Request, Calls: calls})
			open++
		case e.Claim != nil && e.Claim.Answer != nil && !e.Claim.Answer.IsSubmit():
			if at, asked := place[e.Claim.Answer.N]; asked {
				script[at].Recorded = e.Claim
				open--
			}
		case e.Exit != nil && e.Exit.Stop == "" && e.Exit.Crash == "" && e.Exit.Code == 0:
			return nil // it is a script, whose server was for something else, such as signing in
		case e.Request != nil && e.Request.Peer.InPlan() && e.Request.Class != event.Listen:
			calls++
			if last := len(script) - 1; last >= 0 {
				script[last].Calls = calls
				if writes(e.Request) {
					script[last].writes = append(script[last].writes, e.Request.Name)
				}
				script.noteCallback(e.Request, open == 0)
				if open == 0 {
					script[last].behind++
					script[last].writesBehind = script[last].writesBehind || writes(e.Request)
				}
			}
		}
	}
	return script.foldPolls()
}

func writes(r *event.Request) bool {
	return r.Peer == event.Tool && r.Class != event.Read && r.Class != event.Protocol
}

// foldPolls makes one step of a GET that was repeated, since how often depends on timing.
func (s Script) foldPolls() (folded Script) {
	for _, step := range s {
		last := len(folded) - 1
		if last < 0 || !step.reads() || !folded[last].reads() || folded[last].Request.Path != step.Request.Path {
			folded = append(folded, step)
			continue
		}
		if step.earlier = folded[last].earlier; folded[last].Recorded != nil {
			step.earlier = append(step.earlier, folded[last].Recorded.Answer.Text)
		}
		step.writes = append(folded[last].writes, step.writes...)
		if last > 0 { // the work that went on between the polls is that of the step before them
			folded[last-1].behind += folded[last].behind
			folded[last-1].Calls = folded[last].Calls
		}
		folded[last] = step
	}
	return folded
}

// leavesWork reports whether the service went on with the task after its answer, or said that it would.
func (s Step) leavesWork() bool {
	return s.behind > 0 || s.Recorded != nil && s.Recorded.State == event.ClaimAccepted
}

func (s Step) reads() bool { return s.Request.Method == http.MethodGet }

// The names under which a caller gives a request an id of its own, in small letters and with no separators.
var (
	idHeaders = []string{"idempotencykey", "xidempotencykey"}
	idFields  = []string{"idempotencykey", "requestid", "clientrequestid", "messageid", "clientmessageid", "runid"}
)

func bare(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
}

// Repeatable reports whether a service could tell that the request is one that it has had
// before. Any other that is sent twice may be a caller who wants the work done twice.
func (s Step) Repeatable() bool {
	if s.Recorded == nil {
		return true // it names its task
	}
	for name := range s.Request.Header {
		if slices.Contains(idHeaders, bare(name)) {
			return true
		}
	}
	for name, value := range gjson.Parse(s.Request.Text).Map() {
		if slices.Contains(idFields, bare(name)) && value.String() != "" {
			return true
		}
	}
	return false
}

// A Conversation is a script as far as it has been played. Its methods leave it as it is.
type Conversation struct {
	Script Script
	// At is the step that is next.
	At int
}

// Step returns the step that is next.
func (c Conversation) Step() *Step { return &c.Script[c.At] }

// Polls reports whether the next step asks after work that an earlier one set off.
func (c Conversation) Polls() bool { return c.At > 0 && c.Step().reads() }

// AwaitsWork reports whether the caller must let the service's work end after the next step's
// answer. It need not if a poll follows whose answers say how the work stands.
func (c Conversation) AwaitsWork() bool {
	if next := (Conversation{c.Script, c.At + 1}); next.At < len(c.Script) && next.Polls() {
		if was := next.Step().Recorded; was != nil && was.State != event.ClaimAccepted &&
			answers.Read(was.Status, was.Answer).Stated {
			return false
		}
	}
	return c.Step().leavesWork()
}

// A Move is what the caller does after an answer.
type Move int

// The moves.
const (
	Stop    Move = iota // the answer is the task's last
	Proceed             // to the next step
	Poll                // the same request again, after a pause
	Retry               // likewise, but it was turned away, so the wall begins anew
)

// Hear makes a claim of the answer to the next step, and says what to do about it.
func (c Conversation) Hear(status int, m *event.Message) (*event.Claim, Move) {
	step, reading := c.Step(), answers.Read(status, m)
	claim := &event.Claim{State: reading.State, Status: status, Answer: m}
	was := step.Recorded
	if was == nil {
		return claim, Stop
	}
	move := Stop
	switch unchanged := m.Text != was.Answer.Text && slices.Contains(step.earlier, m.Text); {
	case c.Polls() && was.State != event.ClaimAccepted && (claim.State == event.ClaimAccepted || unchanged):
		claim.State, move = event.ClaimAccepted, Poll
	case claim.State == event.ClaimFailed && (was.State != event.ClaimFailed || was.Status != status):
	case c.At+1 < len(c.Script):
		move = Proceed
	case claim.State == event.ClaimSucceeded && c.mayBeEarly(reading):
		claim.State = event.ClaimAccepted
	}
	claim.More = move != Stop
	if claim.State == event.ClaimSucceeded && was.State == event.ClaimSucceeded && c.endsTurn(reading) {
		claim.Turn = &event.TurnClaim{Writes: c.turnWrites()}
	}
	return claim, move
}

// mayBeEarly reports whether the last answer may come before the work has ended, and so claims nothing.
func (c Conversation) mayBeEarly(reading answers.Reading) bool {
	if c.Polls() {
		return !reading.Stated && slices.ContainsFunc(c.Script, Step.leavesWork)
	}
	return c.Step().writesBehind
}

// endsTurn reports whether the next step's answer comes when the work that was asked for has ended.
func (c Conversation) endsTurn(reading answers.Reading) bool {
	if c.Polls() {
		return reading.Stated && !c.Step().writesBehind
	}
	return !c.Step().leavesWork()
}

// turnWrites names the recorded writes from the last request that was no poll to the next step's end.
func (c Conversation) turnWrites() (names []string) {
	for ; c.Polls(); c.At-- {
		names = append(names, c.Step().writes...)
	}
	names = append(names, c.Step().writes...)
	slices.Sort(names)
	return slices.Compact(names)
}
