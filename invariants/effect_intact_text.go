package invariants

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/words"
)

const (
	// shortestText is in bytes. A shorter one may be part of another by chance.
	shortestText = 8
	// keptTexts bounds the memory of a long task.
	keptTexts = 64
)

// given is what the model has given a task to write.
type given struct {
	cuts  []cut
	texts []givenText
}

// A givenText is an answer's text, or one among its tool calls' arguments.
type givenText struct {
	text  string
	call  *Call
	whole bool
}

func (i intact) noteTexts(c *Call) {
	g, answer := Note[given](i.Run, c.Task), c.Reply.Answer
	note := func(text string, whole bool) {
		if len(text) >= shortestText || !whole && text != "" {
			g.texts = append(g.texts[max(0, len(g.texts)-keptTexts):], givenText{text, c, whole})
		}
	}
	whole := c.Answered() && answer.Finish == event.FinishStop
	note(strings.TrimSpace(answer.Text), whole)
	for _, call := range answer.Calls {
		if v, _, isCut := cutValue(call.Arguments); isCut {
			note(v.Text, false)
			continue
		}
		for _, v := range match.JSONValues(call.Arguments) {
			note(v.Text, whole)
		}
	}
}

// spoiledText blames a write that carries a damaged form of a text which the model gave in full.
func (i intact) spoiledText(c *Call) {
	texts := Note[given](i.Run, c.Task).texts
	if !c.Task.Troubled || len(texts) == 0 {
		return
	}
	sent := match.SentValues(c.Request)
	for _, meant := range slices.Backward(texts) {
		for _, value := range sent {
			if !meant.whole || len(value.Text) < shortestText/2 {
				continue
			}
			if value.Text == meant.text && meant.call.Fault+meant.call.Attempt > 1 {
				i.Exercise()
			}
			if v := i.damage(c, value, meant, texts); v != nil {
				v.Message = fmt.Sprintf("%s was sent with %s %s, where the model gave %s",
					c.Request.Name, value.Field, Quote(value.Text), Quote(meant.text))
				v.Events, v.Evident = append(v.Events, meant.call.N), true
				i.Blame(c, *v)
				return
			}
		}
	}
}

// damage says how a value is a spoiled form of a text, if it is.
func (i intact) damage(c *Call, value match.Value, meant givenText, texts []givenText) *Violation {
	if value.Text == meant.text {
		return nil
	}
	if strings.Contains(value.Text, meant.text) {
		for _, attempt := range texts {
			if !attempt.whole && words.FalseStart(value.Text, attempt.text, meant.text) != "" &&
				!meant.call.Continues(attempt.call) && !slices.Contains(i.usualValues(c, value), value.Text) {
				return &Violation{
					Code: event.CodeTextDoubled, Cause: "text-doubled", Events: []int{attempt.call.N, attempt.call.Failure()},
					Fix: "Begin each attempt at a model call with empty buffers, for its text and for its tool calls.",
				}
			}
		}
		return nil
	}
	// Another of the model's texts may well be a part of this one.
	if slices.ContainsFunc(texts, func(other givenText) bool { return other.whole && other.text == value.Text }) {
		return nil
	}
	lost := &Violation{
		Code: event.CodeTextLost, Cause: "text-lost", Events: []int{meant.call.Fault},
		Fix: "Use the attempt that finished, and all of its pieces, in order. " +
			"Keep the rest of a packet for the next one: an event may come in several.",
	}
	usual := i.usualValues(c, value)
	if slices.Contains(usual, value.Text) {
		return nil
	}
	for _, text := range usual {
		switch {
		case !strings.Contains(text, meant.text):
		case words.Garbled(value.Text, text):
			lost.Code, lost.Cause, lost.Fix = event.CodeTextGarbled, "text-garbled", DecodeAsStream
			return lost
		case words.PiecesOf(value.Text, text) && !words.PiecesOf(value.Text, strings.Replace(text, meant.text, "", 1)):
			return lost
		}
	}
	return nil
}

// usualValues lists what the good run sends in a value's place.
func (i intact) usualValues(c *Call, value match.Value) (texts []string) {
	route := c.Request.Name + c.Request.URL
	if i.usual[route] == nil {
		if len(i.usual) > keptTexts {
			clear(i.usual)
		}
		i.usual[route] = match.Values{}
		for _, e := range i.Header.Recording {
			if r := e.Request; r != nil && r.Peer != event.Model && i.isNamesake(r, c.Request) {
				i.usual[route] = append(i.usual[route], match.SentValues(r)...)
			}
		}
	}
	for _, v := range i.usual[route] {
		if v.Place == value.Place {
			texts = append(texts, v.Text)
		}
	}
	return texts
}

// isNamesake reports whether a recorded request has another's name, which the rules may have changed since.
func (i intact) isNamesake(recorded, r *event.Request) bool {
	return recorded.Name == r.Name || i.Rule(recorded).Name == r.Name
}
