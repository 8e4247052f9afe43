package invariants

import (
	"maps"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
)

func changes(r *event.Request) bool { return r.Writes() || r.Class == event.Undo }

func (b *books) request(e *event.Event) {
	if b.task == nil {
		b.task = b.open(e.Task, e)
	}
	b.process = b.started(e)
	v := b.process.visit(b.task)
	v.calls++
	c := &Call{N: e.N, At: e.At, Task: b.task, Start: e.Start, Request: e.Request, Attempt: 1, visit: v, decision: v.decision}
	b.call, b.calls[e.N] = c, c
	if changes(e.Request) {
		b.task.writes = append(b.task.writes, e.N)
	}
	if len(v.failed) == 0 {
		return
	}
	last := v.failed[b.identify(c)]
	if last != nil && (e.Request.Peer == event.Model || last.decision == c.decision) {
		c.Previous, c.Attempt = last, last.Attempt+1
	}
}

// identify is lazy because, with no plan, it has to parse the body.
func (b *books) identify(c *Call) identity {
	if c.identity == (identity{}) {
		c.identity = identity{c.Request.Name, c.Request.Step}
		if c.Request.Step == "" {
			c.identity.step = b.canonical(c.Request)
		}
	}
	return c.identity
}

func (b *books) reply(e *event.Event) {
	c, v := b.call, b.call.visit
	c.Reply, c.ReplyN, c.ReplyAt = e.Reply, e.N, e.At
	v.lastRound = max(v.lastRound, c.At)
	switch {
	case c.failed():
		b.task.troubled = true
		if v.failed == nil {
			v.failed = map[identity]*Call{}
		}
		v.failed[b.identify(c)] = c
	case len(v.failed) > 0 && c.Request.Peer == event.Model:
		// Once any model has answered, to ask the one that failed again is a new question.
		step := b.identify(c).step
		maps.DeleteFunc(v.failed, func(id identity, _ *Call) bool { return id.step == step })
	case len(v.failed) > 0:
		delete(v.failed, b.identify(c))
	}
	// Without native tool calls, a model asks again in its text.
	if c.answered() && (len(e.Reply.Answer.Calls) > 0 || c.Outcome != nil && c.Outcome.Choice == event.Retries) {
		v.decision = c
		c.decision = nil // or each call would keep the whole conversation alive
	}
}

func (b *books) upstream(e *event.Event) {
	t, intent := b.task, e.Outcome.Intent
	b.call.Outcome = e.Outcome
	switch e.Outcome.Effect {
	case event.Applied, event.Unknown:
		if b.call.Request.Class == event.Undo {
			return
		}
		b.effect = &Effect{Call: b.call, Outcome: e.Outcome, N: e.N}
		t.Effects = append(t.Effects, b.effect)
		if t.standing == nil {
			t.standing = map[string][]*Effect{}
		}
		t.standing[intent] = append(t.standing[intent], b.effect)
	case event.Undone:
		for i, effect := range slices.Backward(t.standing[intent]) {
			if intent != "" || b.undoes(b.call.Request, effect.Call.Request) {
				b.effect, effect.UndoneBy = effect, b.call
				t.standing[intent] = slices.Delete(t.standing[intent], i, i+1)
				return
			}
		}
	}
}
