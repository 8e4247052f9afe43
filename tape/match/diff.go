package match

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// Change says how a call differs between two tapes.
type Change string

// The changes.
const (
	Same    Change = "same"
	Changed Change = "changed"
	OnlyInA Change = "only-a"
	OnlyInB Change = "only-b"
)

// A Difference is one row in the alignment of two tapes.
type Difference struct {
	Change Change `json:"change"`
	Name   string `json:"name"`
	// A and B number the request's event on each tape that has the call.
	A int `json:"a,omitzero"`
	B int `json:"b,omitzero"`
	// Moved means that the call has another place in the order of b.
	Moved bool `json:"moved,omitzero"`
	// Request and Reply are the first difference in each, for a changed call.
	Request *Mismatch `json:"request,omitzero"`
	Reply   *Mismatch `json:"reply,omitzero"`
}

// Diff aligns the calls of two tapes, in the order of a, under the ignore rules
// of both. It leaves out telemetry and background streams. The result is never nil.
func Diff(a, b *tape.Tape) []Difference {
	ignoreA, ignoreB := a.Header.Rules.Ignore, b.Header.Rules.Ignore
	matcher, err := New(tape.Ignore{
		Fields:   slices.Concat(ignoreA.Fields, ignoreB.Fields),
		Query:    slices.Concat(ignoreA.Query, ignoreB.Query),
		Patterns: slices.Concat(ignoreA.Patterns, ignoreB.Patterns),
	})
	if err != nil { // a tape that was read has valid rules
		matcher = new(Matcher)
	}
	as, bs := toCompare(a, b)
	partners, taken := pair(matcher, as, bs)
	inOrder := longestRise(partners)

	differences := make([]Difference, 0, len(as))
	next := 0
	addOnlyInB := func(until int) {
		for ; next < until; next++ {
			if !taken[next] {
				differences = append(differences,
					Difference{Change: OnlyInB, Name: bs[next].Request.Name, B: bs[next].N})
			}
		}
	}
	for i, partner := range partners {
		d := Difference{Change: OnlyInA, Name: as[i].Request.Name, A: as[i].N}
		if inOrder[i] {
			addOnlyInB(partner)
		}
		if partner >= 0 {
			d.Change, d.B, d.Moved = Same, bs[partner].N, !inOrder[i]
			if mismatch := matcher.Explain(as[i].Request, bs[partner].Request); mismatch != (Mismatch{}) {
				d.Change, d.Request = Changed, &mismatch
			}
			if mismatch := matcher.explainReply(&as[i], &bs[partner]); mismatch != (Mismatch{}) {
				d.Change, d.Reply = Changed, &Mismatch{Where: mismatch.Where, Diff: mismatch.Diff}
			}
		}
		differences = append(differences, d)
	}
	addOnlyInB(len(bs))
	return differences
}

// toCompare leaves out background calls and bookkeeping. A recording does not say
// which tables hold effects, so the other tape's word counts for both.
func toCompare(a, b *tape.Tape) (as, bs []event.Exchange) {
	as, bs = event.Exchanges(a.Events), event.Exchanges(b.Events)
	holdsEffects := map[string]bool{}
	for _, x := range slices.Concat(as, bs) {
		if x.Request.Table != "" && x.Request.Peer == event.Tool {
			holdsEffects[x.Request.Table] = true
		}
	}
	isNoise := func(x event.Exchange) bool { return isBackground(x) && !holdsEffects[x.Request.Table] }
	return slices.DeleteFunc(as, isNoise), slices.DeleteFunc(bs, isNoise)
}

// pair gives each call of as its place in bs, or -1: first to the calls that
// match, and then, in order, to what is left of each name.
func pair(matcher *Matcher, as, bs []event.Exchange) (partners []int, taken []bool) {
	index := NewIndex(matcher, bs)
	partners = make([]int, len(as))
	for i := range as {
		partners[i] = index.take(as[i].Request)
	}
	kind := func(request *event.Request) string {
		if request.Peer == event.Model {
			return "" // another model is a change, not another call
		}
		return request.Name
	}
	rest := queuesBy(bs, kind)
	for i := range as {
		if partners[i] < 0 {
			partners[i] = index.pop(rest[kind(as[i].Request)])
		}
	}
	return partners, index.played
}

// longestRise marks a longest increasing subsequence of the places that are not negative.
func longestRise(places []int) []bool {
	var ends []int // of the best rise of each length
	previous := make([]int, len(places))
	for i, place := range places {
		if place < 0 {
			continue
		}
		length, _ := slices.BinarySearchFunc(ends, place, func(end, place int) int { return places[end] - place })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		ends = slices.Replace(ends, length, min(length+1, len(ends)), i)
	}
	marked := make([]bool, len(places))
	for n := len(ends); n > 0; n-- {
		marked[ends[n-1]] = true
		if n > 1 {
			ends[n-2] = previous[ends[n-1]]
		}
	}
	return marked
}

func (m *Matcher) explainReply(a, b *event.Exchange) Mismatch {
	factsA, factsB := replyFacts(a), replyFacts(b)
	for i, where := range []string{"end", "status", "effect"} {
		if factsA[i] != factsB[i] {
			return Mismatch{Where: where, Diff: shortDiff(factsA[i], factsB[i])}
		}
	}
	switch {
	case a.Reply == nil:
		return Mismatch{}
	case a.Reply.Answer != nil && b.Reply.Answer != nil:
		return explainText("answer", m.Text(gist(a.Reply.Answer)), m.Text(gist(b.Reply.Answer)))
	default:
		return explainText("body", m.Text(scan.View(a.Reply.Body())), m.Text(scan.View(b.Reply.Body())))
	}
}

func replyFacts(x *event.Exchange) [3]string {
	facts := [3]string{"no reply", "", "none"}
	if x.Reply != nil {
		facts[0], facts[1] = string(cmp.Or(x.Reply.End, event.Whole)), strconv.Itoa(x.Reply.Status)
	}
	if x.Outcome != nil && x.Outcome.Effect != "" {
		facts[2] = string(x.Outcome.Effect)
	}
	return facts
}

// gist is an answer as JSON, without the ids and counts that differ every time.
func gist(answer *event.Answer) string {
	bare := event.Answer{Finish: answer.Finish, Text: answer.Text, Calls: []event.ToolCall{}}
	for _, call := range answer.Calls {
		bare.Calls = append(bare.Calls, event.ToolCall{Name: call.Name, Arguments: call.Arguments})
	}
	text, _ := json.Marshal(bare) // it holds only strings
	return scan.View(text)
}
