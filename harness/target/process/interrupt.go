package process

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/caller"
	"github.com/mishap-dev/mishap/tape/event"
)

// interruptions holds what the caller's faults do to a scenario's task.
type interruptions struct {
	mu sync.Mutex
	// asked is the latest request that gave the service work.
	asked *exposed
	// beside are the requests that faults have sent, and that nobody has waited for.
	beside []*besideRequest
	// unsettled means that a move may have left the service with work that no answer waits for.
	unsettled bool
	// answers counts those that have ended with the caller still there.
	answers atomic.Int64
	// moved means that the caller has made a move.
	moved atomic.Bool
}

// An exposed is a request that faults can act on.
type exposed struct {
	playing
	hangUp context.CancelFunc // nil once its answer has ended
	made   moves
}

// moves are those that were made before a request's answer had ended.
type moves struct {
	hungUp, resends bool
	next            *besideRequest
}

// A besideRequest is sent while the service is at work on another.
type besideRequest struct {
	done  chan struct{}
	claim *event.Claim // to be read once done is closed
	move  caller.Move
}

// mayRepeat reports whether the service must take the next step's request, sent twice, for one.
func (t *serviceTarget) mayRepeat(c caller.Conversation) bool {
	return c.Step().Repeatable() || slices.Contains(t.server.base.Offers, "redeliver")
}

// expose lets faults act on a request, and says in its delivery how. It returns nil if they cannot.
func (p *playing) expose(delivery *event.Delivery, hangUp context.CancelFunc) *exposed {
	if p.task.ID != runner.MainTask || !delivery.Asks() {
		return nil
	}
	delivery.Can = p.Can()
	if p.mayRepeat(p.Conversation) {
		delivery.Can = append(delivery.Can, event.SendAgain)
	}
	// Only the script as it was recorded shows which values came from an earlier answer.
	if p.Run.HasNeighbours() && p.scriptFor(p.task).Separable() {
		delivery.Can = append(delivery.Can, event.Overlap)
	}
	all := &p.interruptions
	all.mu.Lock()
	defer all.mu.Unlock()
	all.asked = &exposed{playing: *p, hangUp: hangUp}
	return all.asked
}

// withdraw says that a request's answer has ended, and returns the moves that came before that.
func (p *playing) withdraw(asked *exposed) moves {
	if asked == nil {
		return moves{}
	}
	all := &p.interruptions
	all.mu.Lock()
	defer all.mu.Unlock()
	asked.hangUp = nil
	if !asked.made.hungUp {
		all.answers.Add(1)
	}
	return asked.made
}

// Interrupt makes the caller's moves. The service has dealt with them once it has answered, or is still.
func (t *serviceTarget) Interrupt(list []event.Move) (dealtWith func() bool) {
	all := &t.interruptions
	all.mu.Lock()
	defer all.mu.Unlock()
	asked, answers := all.asked, all.answers.Load()
	if asked == nil {
		return func() bool { return true }
	}
	all.moved.Store(true)
	hangsUp, repeats := slices.Contains(list, event.HangUp), slices.Contains(list, event.SendAgain)
	switch {
	case hangsUp && asked.hangUp != nil:
		asked.made.hungUp, asked.made.resends = true, repeats
		asked.hangUp()
		all.unsettled = true
	case repeats:
		asked.sendBeside(event.Redelivery, asked.Conversation)
	case slices.Contains(list, event.SendNext) && asked.hangUp != nil && asked.made.next == nil:
		asked.made.next = asked.sendBeside(event.First, caller.Conversation{Script: asked.Script, At: asked.At + 1})
	}
	isStill := t.stillness(asked.instance, noticeTime)
	return func() bool { return asked.Waits() && all.answers.Load() > answers || isStill() }
}

func (t *serviceTarget) CallerWaits() bool {
	all := &t.interruptions
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.asked != nil && all.asked.hangUp != nil && all.asked.Waits()
}

// sendBeside sends the next step of a conversation, and does not wait. It is called with the interruptions locked.
func (p *playing) sendBeside(cause event.Cause, c caller.Conversation) *besideRequest {
	all, step, i := &p.interruptions, c.Step(), p.instance
	b := &besideRequest{done: make(chan struct{})}
	all.beside, all.unsettled = append(all.beside, b), true
	p.Run.Go(func() {
		defer close(b.done)
		defer all.answers.Add(1)
		request, err := newRequest(&step.Request, i.port)
		if err != nil {
			return // it is refused when its turn comes
		}
		conn, err := i.dialOwn(i.port)
		if err != nil {
			return // another fault has stopped the service
		}
		delivery := &event.Delivery{Cause: cause, Request: &step.Request, Beside: true}
		p.log(event.Event{Kind: event.KindDelivery, Task: p.task.ID, Delivery: delivery})
		x := p.server.exchange(p.Run.Context, conn, request)
		x.N = step.Request.N
		b.claim, b.move = c.Hear(x.status, x.Message)
		b.claim.Beside, b.claim.Turn = true, nil
		p.log(event.Event{Kind: event.KindClaim, Task: p.task.ID, Claim: b.claim})
	})
	return b
}

// amend fits a claim to the moves that were made. It returns the last answer that the caller has, and what it does next.
//
// The claim goes on the tape only once the service is calm: one that
// answers a repeat with "already under way" is judged by how that work ends.
func (p *playing) amend(made moves, claim *event.Claim, move caller.Move) (*event.Claim, caller.Move) {
	if made.hungUp {
		claim.State, claim.Turn, claim.More, claim.Forgone = event.ClaimAccepted, nil, true, event.HangUp
	}
	if made.resends {
		p.cause = event.Redelivery
		return claim, caller.Poll
	}
	if p.Waits() {
		p.awaitCalm()
	}
	heard := claim
	switch next := made.next; {
	case next != nil:
		// A service may queue the new turn, refuse it, merge the two, or drop the old one.
		// Which of their answers then speaks for what cannot be told.
		if !made.hungUp {
			claim.Forgone, claim.Turn = event.SendNext, nil
		}
		if claim.State == event.ClaimSucceeded {
			claim.State = event.ClaimAccepted
		}
		switch {
		case move != caller.Proceed || made.hungUp || !isClosed(next.done) || next.claim == nil:
			move = caller.Stop
		case next.move == caller.Proceed:
			p.Conversation, heard = p.Next(claim), next.claim
		case !p.Next(claim).FindsBusy(next.claim): // one that does is sent again, now that its turn has come
			move = caller.Stop
		}
	case made.hungUp && p.GoesOnUnanswered():
		move = caller.Proceed
	case made.hungUp:
		move = caller.Stop
	}
	claim.More = move != caller.Stop
	return heard, move
}

// awaitCalm waits for the answers to the requests that faults have sent, and for the work that moves have left.
func (p *playing) awaitCalm() {
	if p.task.ID != runner.MainTask {
		return
	}
	all, clock := &p.interruptions, p.Run.Proxy.Clock
	for p.ctx.Err() == nil {
		all.mu.Lock()
		beside, unsettled := all.beside, all.unsettled
		all.beside, all.unsettled = nil, false
		all.mu.Unlock()
		if !unsettled {
			return
		}
		for _, b := range beside {
			clock.Rest(p.ctx, runner.NoWall, b.done)
		}
		for before := int64(-1); before != p.activity.beats.Load() && p.ctx.Err() == nil; {
			p.activity.awaitQuiet(p.ctx, p.task.ID, anyNumber)
			before = p.activity.beats.Load()
			for isStill := p.stillness(p.instance, noticeTime/4); !isStill() && clock.Rest(p.ctx, briefQuiet, nil); {
			}
		}
	}
}
