package process

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/caller"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// The pauses between polls, which double.
	firstPollPause, lastPollPause = 100 * time.Millisecond, 5 * time.Second
	// resumeLimit is how long after a deploy a service may take to go on with a task, unless limits.converge is set.
	resumeLimit = 30 * time.Second
)

// A playing is one step of a task: a request, its repeats, and the work that it leaves the service doing.
type playing struct {
	*serviceTarget
	caller.Conversation
	task  runner.Task
	cause event.Cause
	// refusal is how long the request has been turned away.
	refusal *refusedTurn
	// instance is the start that takes the request, and ctx ends when that does.
	instance *instance
	ctx      context.Context
}

func (p *playing) play() (runner.Receipt, caller.Move) {
	i, conn, err := p.server.connect(p.Run.Context)
	if err != nil {
		return runner.Receipt{}, caller.Stop
	}
	ctx, release := p.watch(i, p.task)
	defer release()
	p.instance, p.ctx = i, ctx
	clock := p.Run.Proxy.Clock
	began := clock.Now()
	for pause := firstPollPause; ; pause = min(2*pause, lastPollPause) {
		claim, move := p.ask(conn, pause < lastPollPause)
		if claim == nil {
			return p.lose(i, p.Conversation), caller.Stop
		}
		if move == caller.Retry {
			return runner.Receipt{Claim: claim}, move
		}
		if move != caller.Poll {
			return p.conclude(claim, move), move
		}
		if claim.Forgone == "" {
			clock.Rest(ctx, slacken(pause, clock.Now()-began), nil)
		}
		if conn, err = i.dialOwn(i.port); err != nil || ctx.Err() != nil {
			if err == nil {
				_ = conn.Close()
			}
			i.hasDied(p.Run.Context)
			return p.lose(i, p.Conversation), caller.Stop
		}
	}
}

// slacken lengthens a pause once a wait has gone on for minutes, so that hours of skipped time take few looks.
func slacken(pause, waited time.Duration) time.Duration {
	return max(pause, (waited-runner.DefaultWall)/10)
}

// ask sends the request once, and puts it and its answer on the tape. The claim is nil if the service died with it.
func (p *playing) ask(conn net.Conn, mayBeWarmingUp bool) (*event.Claim, caller.Move) {
	step := p.Step()
	request, err := newRequest(&step.Request, p.instance.port)
	if err != nil {
		_ = conn.Close()
		return p.server.refuse(err), caller.Stop
	}
	if p.task.ID != runner.MainTask && request.Header.Get(proxy.TaskHeader) == "" {
		request.Header.Set(proxy.TaskHeader, p.task.ID)
	}
	ctx, hangUp := context.WithCancel(p.Run.Context)
	defer hangUp()
	delivery := &event.Delivery{Cause: p.cause, Request: &step.Request, Callback: p.Callback()}
	asked := p.expose(delivery, hangUp)
	p.log(event.Event{Kind: event.KindDelivery, Task: p.task.ID, Delivery: delivery})
	sent, beats := p.Run.Proxy.Clock.Now(), p.activity.beats.Load()
	x := p.server.exchange(ctx, conn, request)
	x.N = step.Request.N
	made := p.withdraw(asked)
	if !made.hungUp && p.instance.diedWith(p.Run.Context, x) {
		return nil, caller.Stop
	}
	claim, move := p.Hear(x.status, x.Message)
	if move == caller.Stop && mayBeWarmingUp && p.isWarmingUp(p.task.ID, x.status) {
		claim.More, move = true, caller.Poll
	}
	heard := claim
	if claim.Busy = beats == p.activity.beats.Load() && p.findsBusy(claim); claim.Busy && p.mayRetry(sent) {
		claim.More, move = true, caller.Retry
	} else if move != caller.Poll {
		heard, move = p.amend(made, claim, move)
	}
	p.log(event.Event{Kind: event.KindClaim, Task: p.task.ID, Claim: claim})
	return heard, move
}

// conclude waits for what the service goes on doing after the step's last answer.
func (p *playing) conclude(claim *event.Claim, move caller.Move) runner.Receipt {
	i, task, alone := p.instance, p.task.ID, p.server.alone
	p.doubtFailure(task, p.Step(), claim)
	switch {
	case p.AwaitsWork() && claim.State != event.ClaimFailed:
		p.activity.awaitQuiet(p.ctx, task, p.Step().Calls)
		p.awaitCalm()
		p.awaitResumption()
		p.awaitCallback(claim)
	case p.task.Job.Beside != nil && !claim.More: // a late call would be taken for its neighbour's
		p.activity.awaitQuiet(p.ctx, task, p.Step().Calls)
	case alone && !claim.More:
		p.activity.awaitQuiet(p.ctx, task, 0)
	}
	// A start that died may take the work up again, and in a drill a service may back off for long.
	awaited := p.Step().Recorded != nil && p.ctx.Err() == nil && (alone || !p.activity.isFailing(task))
	if alone && move == caller.Stop && !i.listensOn(i.port) {
		i.hasDied(p.Run.Context) // its wrapper may not have noticed
	}
	return runner.Receipt{Claim: claim, Awaited: awaited}
}

// awaitCallback waits for a callback that the request asked for as long as a poll would: until the wall.
func (p *playing) awaitCallback(claim *event.Claim) {
	task := p.task.ID
	if task != runner.MainTask || claim.More || claim.State != event.ClaimAccepted || !p.AsksForCallback() ||
		!p.activity.owesCallback(task) {
		return
	}
	clock := p.Run.Proxy.Clock
	for began := clock.Now(); p.activity.owesCallback(task) &&
		clock.Rest(p.ctx, slacken(usualQuiet/4, clock.Now()-began), nil); {
	}
	p.activity.awaitQuiet(p.ctx, task, p.Step().Calls)
}

// awaitResumption gives the next start time to finish a task that a fault has taken from this one.
func (p *playing) awaitResumption() {
	i, task, calls := p.instance, p.task.ID, p.Step().Calls
	if task != runner.MainTask || p.activity.hasMade(task, calls) || !i.draining.Load() && !i.killed.Load() {
		return
	}
	next, conn, err := p.server.connect(p.Run.Context)
	if err != nil {
		return
	}
	_ = conn.Close()
	ctx, release := p.watch(next, p.task)
	defer release()
	limit := usualQuiet
	if i.draining.Load() {
		limit = min(cmp.Or(p.Run.Limits().Converge, resumeLimit), p.wall/2)
	}
	before, isStill := p.activity.beats.Load(), p.stillness(next, limit)
	for p.activity.beats.Load() == before && !p.activity.hasMade(task, calls) && !isStill() &&
		p.Run.Proxy.Clock.Rest(ctx, firstPollPause, nil) {
	}
	p.activity.awaitQuiet(ctx, task, calls)
}
