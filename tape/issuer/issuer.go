// Package issuer works out which of a model's tool calls a request carries out.
package issuer

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/words"
)

// A Call is a tool call that may be running.
type Call struct {
	event.ToolCall
	// Result is what the model got back, if that is known.
	Result string
	// Claimed means that an earlier request has been tied to it.
	Claimed bool

	values, name, result words.Set
}

// Words gives the words of the call's arguments and of its result.
func (c *Call) Words() (values, result words.Set) {
	if c.values == nil {
		c.values, c.name, c.result = words.OfValues(c.Arguments), words.Of(words.Stems(c.Name)), words.Of(c.Result)
	}
	return c.values, c.result
}

// Text is all that a request carries, to look for ids in.
func Text(r *event.Request) string {
	var text strings.Builder
	text.WriteString(r.URL + "\n")
	_ = r.Header.Write(&text) // a builder takes anything
	text.Write(r.Body)
	return text.String()
}

// Names reports whether a request's [Text] holds a tool call's id, as in a key that is made from it.
func Names(text, id string) bool {
	const shortest = 4 // an id such as "1" would be in any request
	if len(id) < shortest {
		return false
	}
	for {
		_, after, found := strings.Cut(text, id)
		goesOn := after != "" && after[0] != '-' && after[0] != '_' && words.IsWordRune(rune(after[0]))
		if !found || !goesOn {
			return found
		}
		text = after
	}
}

// Of returns the index of the call that a request carries out, and how surely. Of equals, the first wins.
// It returns -1 for a request beside the calls, such as a log line. The reply may be empty.
func Of(calls []*Call, request *event.Request, reply []byte) (int, event.Match) {
	if i := slices.IndexFunc(calls, func(c *Call) bool { return c.ID != "" && c.ID == request.Parent }); i >= 0 {
		return i, event.Exact
	}
	switch {
	case len(calls) == 0:
		return -1, event.Unmatched
	case len(calls) == 1 && !calls[0].Claimed:
		return 0, event.Exact
	}
	text := Text(request)
	if i := slices.IndexFunc(calls, func(c *Call) bool { return Names(text, c.ID) }); i >= 0 {
		return i, event.Exact
	}
	e := evidenceOf(request, reply)
	switch best := e.likeliest(calls); {
	case best < 0:
		return -1, event.Unmatched
	case e.singlesOut(calls[best], calls):
		return best, event.Exact
	default:
		return best, event.Inferred
	}
}

// Rivals lists the other calls that could have made a request which was inferred to be this one's.
func Rivals(calls []*Call, inferred *Call, request *event.Request) []*Call {
	e := evidenceOf(request, nil)
	most := e.held(inferred)
	return slices.DeleteFunc(slices.Clone(calls), func(c *Call) bool { return c == inferred || e.held(c) < most })
}

// evidence is the words of a request and its reply.
type evidence struct {
	sent, got, route words.Set
	ids              []string // those that were sent, and have a digit
}

func evidenceOf(request *event.Request, reply []byte) *evidence {
	e := &evidence{
		sent: words.Of(request.URL + " " + string(request.Body)), got: words.Of(string(reply)),
		route: words.Of(words.Stems(request.Name)),
	}
	for word := range e.sent {
		if words.HasDigit(word) {
			e.ids = append(e.ids, word)
		}
	}
	return e
}

// held counts the request's ids that a call has.
func (e *evidence) held(c *Call) (count int) {
	values, result := c.Words()
	for _, id := range e.ids {
		if values.Has(id) || result.Has(id) {
			count++
		}
	}
	return count
}

// asked scores a call by what the request has of its arguments and its name, or by an id from its result, as in a poll.
func (e *evidence) asked(c *Call) float64 {
	values, result := c.Words()
	score := float64(values.Shared(e.sent))/float64(max(len(values), 1)) + c.name.Likeness(e.route)
	if c.Claimed && slices.ContainsFunc(e.ids, func(id string) bool { return result.Has(id) && !values.Has(id) }) {
		score += 0.5
	}
	return score
}

// passedOn is 1 if the call's result is the reply.
func (e *evidence) passedOn(c *Call) float64 {
	if len(e.got) == 0 {
		return 0
	}
	return c.result.Likeness(e.got)
}

func (e *evidence) likeliest(calls []*Call) int {
	const unclaimed = 0.01 // parallel calls that look alike each get their own request
	// Results are long, so they are only compared for calls that could beat the one with most in its arguments.
	asked, most := make([]float64, len(calls)), 0
	for i, c := range calls {
		if asked[i] = e.asked(c); asked[i] > asked[most] {
			most = i
		}
	}
	toBeat := asked[most] + e.passedOn(calls[most])
	best, bestScore := -1, 0.0
	for i, c := range calls {
		score := asked[i]
		if score+1+unclaimed < toBeat {
			continue
		}
		if score += e.passedOn(c); !c.Claimed {
			score += unclaimed
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// singlesOut reports whether a call has more of the request's ids than any other, or alone passed its reply on.
func (e *evidence) singlesOut(best *Call, calls []*Call) bool {
	const whole = 0.9
	rival := func(isAsGood func(*Call) bool) bool {
		return slices.ContainsFunc(calls, func(c *Call) bool { return c != best && isAsGood(c) })
	}
	most := e.held(best)
	return !rival(func(c *Call) bool { return e.held(c) >= most }) ||
		e.passedOn(best) >= whole && !rival(func(c *Call) bool { return e.passedOn(c) >= whole })
}
