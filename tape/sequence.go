package tape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

// A sequence checks that events are whole and in order, so that nothing which
// reads a tape has to.
type sequence struct {
	// sparse allows gaps in the numbers, which a part of a recording has.
	sparse bool
	last   int
	closed bool
	// calls holds the state of 32 events in a word, so that it stays small on the longest tape.
	calls map[int]uint64
}

const (
	requested = 1 << iota
	replied
)

func (s *sequence) state(n int) uint64 { return s.calls[n/32] >> (n % 32 * 2) & (requested | replied) }

func (s *sequence) mark(n int, state uint64) {
	if s.calls == nil {
		s.calls = make(map[int]uint64)
	}
	s.calls[n/32] |= state << (n % 32 * 2)
}

func (s *sequence) admit(e *event.Event) error {
	switch {
	case s.closed:
		return fmt.Errorf("event %d follows the close event", e.N)
	case e.N <= s.last || e.N != s.last+1 && !s.sparse:
		return fmt.Errorf("event %d stands where event %d belongs", e.N, s.last+1)
	case e.At < 0 || e.Start < 0:
		return fmt.Errorf("event %d has a negative time or start", e.N)
	case e.Call < 0 || e.Call > e.N:
		return fmt.Errorf("event %d belongs to call %d, which is no earlier event", e.N, e.Call)
	}
	if err := checkPayload(e); err != nil {
		return fmt.Errorf("event %d (%s) %w", e.N, e.Kind, err)
	}
	switch {
	case e.Kind == event.KindRequest:
		s.mark(e.N, requested)
	case s.state(e.Call) == 0 && (e.Call != 0 || e.Kind == event.KindReply || e.Kind == event.KindUpstream):
		return fmt.Errorf("event %d belongs to call %d, which is no request", e.N, e.Call)
	case e.Kind == event.KindReply && s.state(e.Call)&replied != 0:
		return fmt.Errorf("event %d is a second reply to call %d", e.N, e.Call)
	case e.Kind == event.KindReply:
		s.mark(e.Call, replied)
	}
	s.last, s.closed = e.N, e.Kind == event.KindClose
	return nil
}

func checkPayload(e *event.Event) error {
	switch key, whole := e.Payload(); {
	case whole:
		return checkValues(e)
	case key == "":
		return errors.New("is of no known kind")
	default:
		return fmt.Errorf("lacks its %q", key)
	}
}

// checkValues refuses words and numbers that would be misjudged without a sign.
func checkValues(e *event.Event) error {
	switch {
	case e.Request != nil && len(e.Request.Body) > maxLine:
		return fmt.Errorf("has a body over the limit of %d MiB", maxLine>>20)
	case e.Request != nil:
		return errors.Join(oneOf("class", e.Request.Class, classes...),
			oneOf("peer", e.Request.Peer, "", event.Model, event.Tool, event.Telemetry, event.Store))
	case e.Outcome != nil:
		return oneOf("effect", e.Outcome.Effect, "", event.Applied, event.Deduplicated,
			event.Conflict, event.InFlight, event.Undone, event.Rejected, event.Unknown)
	case e.Claim != nil:
		return oneOf("state", e.Claim.State, event.ClaimSucceeded, event.ClaimFailed, event.ClaimAccepted)
	case e.Touch != nil:
		return oneOf("act", e.Touch.Act, event.Acts()...)
	case e.Reply == nil:
		return nil
	case e.Reply.Status != 0 && (e.Reply.Status < 100 || e.Reply.Status > 999):
		return fmt.Errorf("has the status %d, which HTTP does not", e.Reply.Status)
	default:
		return oneOf("end", e.Reply.End, "", event.Whole, event.Refused, event.Reset, event.Abandoned, event.Severed)
	}
}

func oneOf[T ~string](key string, value T, known ...T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("has the unknown %s %q", key, value)
}
