package invariants

import (
	"bytes"
	"fmt"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// effectOnce counts effects against the plan as they land. Where there is no
// plan, a write that is repeated after a failed reply is one intent. So is
// one that a single tool call makes twice, even if the recording has it so.
//
// It does not check effects of tools that run inside the agent, nor, without a plan,
// a write that is repeated in other words, or after a success and outside its tool call.
var effectOnce = Invariant{
	Name:    "effect-once",
	Promise: "one intent has at most one effect, across retries, re-issued tool calls and restarts",
	Needs:   "a write whose reply fails, that arrives again, or that a restart follows",
	New:     func(r *Run) Checker { return &once{Run: r} },
}

type once struct {
	*Run
	recorded unsure
}

// unsure holds the writes that the agent saw fail, where there is no plan.
type unsure struct {
	writes map[string]*Call
	// looked is the last tool read that succeeded.
	looked *Call
	// round is kept for each task, also in a recording.
	round round
}

func (o *once) Observe(e *event.Event) {
	o.followRound(e)
	switch e.Kind {
	case event.KindStart:
		for t := range o.Current.Process.Tasks() {
			if len(t.Effects) > 0 && t.Voided == nil {
				o.Exercise()
			}
		}
	case event.KindReply:
		o.replied(o.Current.Call)
		o.doubtProvider(o.Current.Call)
	case event.KindUpstream:
		if did := e.Outcome.Effect; did == event.Deduplicated || did == event.InFlight || did == event.Conflict {
			o.Exercise()
		}
		if o.Current.Effect == nil || e.Outcome.Effect == event.Undone {
			return
		}
		if want := o.Current.Task.Expected(e.Outcome.Intent); want != nil {
			o.count(want)
		} else if o.Current.Call.Request.Class == event.Write {
			o.compare(o.Current.Call)
		}
	}
}

func (o *once) count(want *event.Expected) {
	standing := o.Current.Task.Standing(want.Intent)
	if len(standing) <= want.Times || o.Current.Call.AnswersRepeat() {
		return
	}
	var earlier []*Call
	for _, effect := range standing[:len(standing)-1] {
		if effect.Outcome.Effect == event.Applied && !o.deduplicates(effect.Call, o.Current.Call) {
			earlier = append(earlier, effect.Call)
		}
	}
	o.Exercise()
	if len(earlier) < max(want.Times, 1) || o.Current.Effect.Outcome.Effect != event.Applied {
		return
	}
	plan := "the recording"
	if len(o.Header.Recording) == 0 {
		plan = "a good run"
	}
	first, again := earlier[len(earlier)-1], o.Current.Call
	name, hosted := again.Request.Name, again.Request.Peer == event.Model
	if hosted {
		name = want.Name
	}
	message := fmt.Sprintf("%s took effect %s; %s has it %s", name, Times(len(earlier)+1), plan, Times(want.Times))
	if hosted {
		message += "; the provider calls it each time it is asked for this answer"
	}
	switch {
	case len(earlier) > want.Times:
		o.Restate(earlier[want.Times], name, message)
	case hosted:
		o.repeatHosted(first, again, name, message)
	default:
		o.repeat(first, again, message)
	}
}

// deduplicates gives a real service, whose effects are only guessed, credit
// for honouring a key.
func (o *once) deduplicates(first, again *Call) bool {
	key := o.Header.Rules.Tool(again.Request).Key(again.Request)
	return key != "" && key == first.Request.Key && !o.Header.EffectsObserved
}

// unsure writes are kept per task in a played run. In a recording, an agent that was
// restarted shows as a second conversation, so they are kept for the whole tape.
func (o *once) unsure() *unsure {
	if o.Header.Source == tape.Played {
		return Note[unsure](o.Run, o.Current.Task)
	}
	return &o.recorded
}

func (o *once) replied(c *Call) {
	switch {
	case c.Request.Class == event.Read && !c.Failed():
		o.unsure().looked = c
	case c.Request.Class != event.Write:
	case c.Failed():
		landed := mayHaveLanded(c)
		if landed {
			o.Exercise()
		}
		u, intent := o.unsure(), o.intent(c)
		if u.writes == nil {
			u.writes = map[string]*Call{}
		}
		earlier := u.writes[intent]
		if earlier == nil || !mayHaveLanded(earlier) || landed && earlier.Outcome.Effect == event.Unknown {
			u.writes[intent] = c
		}
	case len(o.unsure().writes) > 0:
		delete(o.unsure().writes, o.intent(c))
	}
}

func mayHaveLanded(c *Call) bool {
	return c.Outcome != nil && (c.Outcome.Effect == event.Applied || c.Outcome.Effect == event.Unknown)
}

// intent keeps a traced write to its task, unless its tool's arguments have a number by which to know it in another.
func (o *once) intent(c *Call) string {
	intent := o.Matcher().Intent(c.Request, o.Header.Rules.Tool(c.Request))
	if c.Request.IsTraced() && (c.Request.Table != "" || !bytes.ContainsAny(c.Request.Body, "0123456789")) {
		return c.Task.Name + " " + intent
	}
	return intent
}

func (o *once) compare(again *Call) {
	u := o.unsure()
	if len(u.writes) == 0 {
		return
	}
	first := u.writes[o.intent(again)]
	if first == nil || first.ReplyN > again.N || !mayHaveLanded(first) || first.Effect.UndoneBy != nil ||
		o.deduplicates(first, again) {
		return
	}
	name := again.Request.Name
	switch look := u.looked; {
	case first.Request.IsPartial() || again.Request.IsPartial():
		o.Doubt(event.Doubt{
			Code: event.CodeMaybeTwice, Subject: name,
			Reason: name + " may have taken effect twice: it was sent again after an attempt that failed and may have " +
				"landed, and the imported file shows no idempotency key that both had",
			Remedy: "settle it on the agent: mishap distill TAPE -- CMD",
		})
	case o.Header.Source != tape.Played && mayServeAnother(first, again):
		o.Doubt(event.Doubt{
			Code: event.CodeMaybeTwice, Subject: name,
			Reason: name + " may have taken effect twice: it came again after an attempt that may have landed, " +
				"but with other credentials or from another conversation, so it may be another user's",
			Remedy: "settle it on the agent: mishap distill TAPE -- CMD",
		})
	case first.Outcome.Effect == event.Applied && again.Outcome.Effect == event.Applied:
		o.repeat(first, again, name+" took effect twice: it was sent again after its reply was lost")
	case look != nil && look.N > first.ReplyN && look.Decision == again.Decision &&
		look.Request.Resource == again.Request.Resource:
		o.Doubt(event.Doubt{
			Code: event.CodeResentAfterRead, Subject: name,
			Reason: fmt.Sprintf("%s was sent again after %s, "+
				"which may have shown that the first attempt did not land", name, look.Request.Name),
			Remedy: "record a good run and use mishap run, where the stand-ins know what landed",
		})
	default:
		o.repeat(first, again, name+" may have taken effect twice: "+
			"it was sent again after an attempt whose outcome is unknown")
	}
}

// mayServeAnother reports whether two equal writes were sent with different credentials, or for different words of a user's.
func mayServeAnother(a, b *Call) bool {
	if a.Decision != nil && a.Decision == b.Decision {
		return false // one tool call, which may have renewed its token
	}
	asked := func(c *Call) string {
		if c.Decision == nil {
			return ""
		}
		if request, _ := wire.Recognize(c.Decision.Request.URL, c.Decision.Request.Body); request != nil {
			return request.UserText()
		}
		return ""
	}
	differ := func(x, y string) bool { return x != "" && y != "" && x != y }
	return differ(a.Request.Header.Get("Authorization"), b.Request.Header.Get("Authorization")) ||
		a.Task != b.Task && differ(asked(a), asked(b))
}

func (o *once) repeat(first, again *Call, message string) {
	v := Violation{Cause: "retry", Message: message, Events: []int{first.N, first.Fault}}
	v.Code, v.Fix = o.diagnoseKeys(first, again)
	v.Fix += suggestClass(again.Request)
	switch {
	case first == again:
		v.Cause = "duplicate-delivery"
	case first.Start != again.Start:
		v.Cause = "restart"
		if first.Process.Exit != nil {
			v.Events = append(v.Events, first.Process.Exit.N)
		}
	case again.Task.Repeated != nil:
		v.Cause = "request-repeated"
		v.Events = append(v.Events, again.Task.Repeated.N)
		v.Fix = "The caller's request came twice. Store its id before starting the work, in one step with the " +
			"check for it, or make the write safe to repeat. " + v.Fix
	case first.Failed():
		v.Events[1] = first.Failure()
	case first.Decision != again.Decision:
		v.Cause = "model-repeat"
	}
	o.Blame(again, v)
}
