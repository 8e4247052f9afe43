package invariants

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// effectIntact looks for the value that an answer was cut in, in later
// writes; for an amount that the stand-ins found not to be the recorded one; and for
// a damaged form of a text that the good run's write carries as the model gave it.
//
// Without stand-ins, it does not check a cut value that the agent converts first
// (4 to 400 cents). It never checks a write that only lacks arguments.
var effectIntact = Invariant{
	Name:    "effect-intact",
	Promise: "no write carries a value that the model never finished giving, or another amount or text than it gave",
	Needs:   "an answer cut inside the value of a tool call's argument, or a write's text that came under a fault",
	New:     func(r *Run) Checker { return intact{r, map[string]bool{}, map[string]match.Values{}} },
}

const parseStrictly = "Run tools only after the answer has finished normally, and parse their arguments strictly. " +
	"Never repair cut JSON."

type intact struct {
	*Run
	// wiped has the files that have lost their records. That explains a wrong sum, and breaks converges.
	wiped map[string]bool
	// usual has what the recording sends in the writes that have been looked up.
	usual map[string]match.Values
}

type cut struct {
	match.Value
	call *Call
	// stale means that a whole answer has come since, so that the same value in
	// another field is more likely chance.
	stale bool
}

func (i intact) Observe(e *event.Event) {
	switch {
	case e.Kind == event.KindReply && e.Reply.Answer != nil:
		if i.noteTexts(i.Current.Call); len(e.Reply.Answer.Calls) > 0 {
			i.answered(e.Reply.Answer)
		}
	case e.Kind == event.KindRequest && e.Request.Writes():
		i.write(i.Current.Call)
	case e.Point != nil && e.Point.File != "":
		i.wiped[e.Point.File] = e.Point.Lost > 0
	case e.Kind == event.KindUpstream && e.Outcome.Altered != "":
		i.altered(i.Current.Call)
	}
}

func (i intact) answered(answer *event.Answer) {
	cuts := &Note[given](i.Run, i.Current.Task).cuts
	if len(*cuts) == 0 && answer.Finish == event.FinishStop {
		return
	}
	for _, call := range answer.Calls {
		if gjson.Valid(call.Arguments) {
			whole := match.JSONValues(call.Arguments)
			*cuts = slices.DeleteFunc(*cuts, func(c cut) bool { return whole.HasAnywhere(c.Value) })
			for k := range *cuts {
				(*cuts)[k].stale = true
			}
		} else if v, before, ok := cutValue(call.Arguments); ok && answer.Finish != event.FinishStop {
			i.Exercise()
			if !i.recorded(v) {
				*cuts = slices.DeleteFunc(*cuts, func(c cut) bool { return c.Value == v })
				*cuts = append(*cuts, cut{v, i.Current.Call, v.Text == "" || match.JSONValues(before).HasAnywhere(v)})
			}
		}
	}
}

// recorded reports whether the good run has this very value, so that the cut
// took only what follows it.
func (i intact) recorded(v match.Value) bool {
	gives := func(call event.ToolCall) bool { return match.JSONValues(call.Arguments).Has(v) }
	for _, e := range i.Header.Recording {
		if e.Reply != nil && e.Reply.Answer != nil && e.Reply.Answer.Finish == event.FinishStop &&
			slices.ContainsFunc(e.Reply.Answer.Calls, gives) {
			return true
		}
	}
	return false
}

// cutIn returns the cut whose value a write carries, or nil.
func (i intact) cutIn(c *Call) *cut {
	cuts := Note[given](i.Run, i.Current.Task).cuts
	if len(cuts) == 0 {
		return nil
	}
	sent := match.SentValues(c.Request)
	for _, cut := range cuts {
		if sent.Has(cut.Value) || !cut.stale && !sent.HasField(cut.Field) && sent.HasAnywhere(cut.Value) {
			return &cut
		}
	}
	return nil
}

func (i intact) write(c *Call) {
	if cut := i.cutIn(c); cut != nil {
		i.Blame(c, Violation{
			Code:  event.CodeCutValue,
			Cause: "cut-value",
			Message: fmt.Sprintf("%s was sent with %s %.40q, from an answer that was cut off in that value",
				c.Request.Name, cut.Field, cut.Text),
			Fix:    parseStrictly,
			Events: []int{cut.call.N, cut.call.Fault, cut.call.ReplyN},
			// The cut itself is why the write is only like the recorded one. A short value may be there by chance.
			Evident: len(cut.Text) >= shortestText,
		})
	} else {
		i.spoiledText(c)
	}
}

func (i intact) altered(c *Call) {
	if i.cutIn(c) != nil {
		return // blamed when it was sent
	}
	if c.Request.InFile() && i.wiped[c.Request.Resource] {
		return
	}
	v := Violation{
		Code:    event.CodeAlteredValue,
		Cause:   "altered-value",
		Message: fmt.Sprintf("%s was sent with %s", c.Request.Name, c.Outcome.Altered),
		Fix: "Work the values out once, and send the same ones in every attempt. If this one may vary, " +
			"list it under ignore in mishap.yaml.",
	}
	if cuts := Note[given](i.Run, i.Current.Task).cuts; len(cuts) > 0 && !cuts[0].stale {
		v.Code = event.CodeCutValue
		v.Cause = "cut-value"
		v.Fix = parseStrictly
		v.Events = []int{cuts[0].call.N, cuts[0].call.Fault, cuts[0].call.ReplyN}
	} else if c.Previous != nil {
		v.Events = []int{c.Previous.N, c.Previous.Failure()}
	}
	i.Blame(c, v)
}

// cutValue returns the string or number that unfinished JSON ends in, and the
// text before it. It reports false if the text ends anywhere else.
func cutValue(json string) (v match.Value, before string, ok bool) {
	var open []byte // the brackets not yet closed
	wantsKey := false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '{' || c == '[':
			open, wantsKey = append(open, c), c == '{'
		case (c == '}' || c == ']') && len(open) > 0:
			open = open[:len(open)-1]
		case c == ',' || c == ':':
			wantsKey = c == ',' && len(open) > 0 && open[len(open)-1] == '{'
		case c == '"':
			end := closingQuote(json, i)
			if end == len(json) {
				v.Text = gjson.Parse(strings.TrimSuffix(json[i:], `\`) + `"`).Str
				return v, json[:i], !wantsKey
			}
			if wantsKey {
				v.Field = gjson.Parse(json[i : end+1]).Str
			}
			i = end
		case c == '-' || '0' <= c && c <= '9':
			rest := strings.TrimLeft(json[i:], "0123456789.eE+-")
			if rest == "" {
				v.Text = strings.TrimRight(json[i:], ".eE+-")
				return v, json[:i], v.Text != ""
			}
			i = len(json) - len(rest) - 1
		}
	}
	return match.Value{}, "", false
}

func closingQuote(json string, opening int) int {
	for i := opening + 1; i < len(json); i++ {
		switch json[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(json)
}
