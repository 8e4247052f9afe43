package runner

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/harness/hooks"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// terminationGrace is the time between SIGTERM and SIGKILL.
	terminationGrace = 10 * time.Second
	dismissalGrace   = 2 * time.Second
	// maxExtraStarts bounds the starts that faults add, each of which meets those faults again.
	maxExtraStarts = 20
)

// A Start is one process of the agent, as its [Launcher] sees it.
type Start struct {
	Number int
	Cause  event.Cause
	Tasks  []Task
	// Link is its only way to the world. The runner closes it after the exit.
	Link *proxy.Link
	// Context ends, with the cause [hooks.ErrKilled], when the process must die at
	// once. By then the link has been severed.
	Context context.Context
	// Signals carries the gentler requests.
	Signals <-chan Signal
	// Excuse puts the wall off by time that a busy machine took from the process.
	Excuse func(time.Duration)
	// Expire ends the process as the wall would.
	Expire func()
	// Dismiss ends a service that has had all its work, and lets it clear up first.
	Dismiss func()
}

// A Signal is sent to a start.
type Signal int

// The signals.
const (
	Terminate Signal = iota + 1
	Interrupt
	Suspend
	Resume
)

// A process is one start of the agent, and what faults can do to it.
type process struct {
	run     *Run
	tasks   []Task
	link    *proxy.Link
	ctx     context.Context
	cancel  context.CancelCauseFunc
	signals chan Signal
	excused atomic.Int64 // a duration

	mu      sync.Mutex
	stopped event.Stop
}

// launch runs one start to its end, and returns its number.
func (r *Run) launch(launcher Launcher, cause event.Cause, tasks []Task, wall time.Duration) (int, event.Exit) {
	p := &process{run: r, tasks: tasks, signals: make(chan Signal, 8)}
	p.ctx, p.cancel = context.WithCancelCause(context.WithoutCancel(r.Context))
	defer p.cancel(nil)

	launch := &event.Launch{Cause: cause}
	for _, task := range tasks {
		launch.Tasks = append(launch.Tasks, task.ID)
	}
	var only string
	if len(tasks) == 1 {
		only = tasks[0].ID
	}
	r.mu.Lock()
	r.launched++
	number := r.launched
	p.link = r.Proxy.Connect(number, only, p)
	r.running[number] = p
	r.mu.Unlock()

	r.Proxy.Log.Append(event.Event{Kind: event.KindStart, Task: only, Start: number, Launch: launch})
	last := event.Killed
	if _, serves := r.target.(Caller); serves {
		last = event.Dismissed
	}
	defer context.AfterFunc(r.Context, func() { p.stop(last) })()
	r.WatchWall(p.ctx, wall, func() time.Duration { return time.Duration(p.excused.Load()) }, func() { p.stop(event.Wall) })
	r.Proxy.Clock.Release() // from here on it is the agent that works
	exit, err := launcher(&Start{
		Number: number, Cause: cause, Tasks: tasks, Link: p.link, Context: p.ctx, Signals: p.signals,
		Excuse: p.Excuse, Expire: func() { p.stop(event.Wall) }, Dismiss: p.dismiss,
	})
	r.Proxy.Clock.Hold()
	p.link.Close()
	p.mu.Lock()
	exit.Stop = p.stopped
	p.mu.Unlock()
	if exit.Stop == event.Dismissed {
		exit.Code = 0 // that of the signal says nothing of the service
	}
	r.mu.Lock()
	delete(r.running, number)
	r.killed = r.killed || p.ctx.Err() != nil
	r.mu.Unlock()

	if err != nil {
		r.trouble(err)
	} else if cause == event.First {
		if doubt := r.checkStandIns(r.open.shared, &exit); doubt != nil {
			r.doubt(doubt)
		}
	}
	r.Proxy.Log.Append(event.Event{Kind: event.KindExit, Task: only, Start: number, Exit: &exit})
	return number, exit
}

func (p *process) Excuse(d time.Duration) { p.excused.Add(int64(d)) }

// stop fences the process before it ends it, so that its last gasp changes nothing.
func (p *process) stop(why event.Stop) {
	p.mark(why)
	p.link.Sever()
	p.cancel(hooks.ErrKilled)
}

func (p *process) mark(why event.Stop) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = cmp.Or(p.stopped, why)
}

func (p *process) signal(signal Signal) {
	select {
	case p.signals <- signal:
	default: // it is not listening, and will be killed
	}
}

func (p *process) Kill() { p.stop(event.Killed) }

func (p *process) Terminate() {
	p.mark(event.Terminated)
	p.terminate(Terminate, terminationGrace)
}

// dismiss cuts the link first, since offline nothing of a service's last moments is played.
func (p *process) dismiss() {
	p.mark(event.Dismissed)
	p.link.Sever()
	p.terminate(Terminate, dismissalGrace)
}

// terminate sends a signal, and SIGKILL after a while.
func (p *process) terminate(signal Signal, grace time.Duration) {
	p.signal(signal)
	go func() {
		if p.run.Proxy.Clock.Sleep(p.ctx, grace) {
			p.stop(event.Terminated)
		}
	}()
}

func (p *process) Freeze(d time.Duration) {
	p.Excuse(d)
	r := p.run
	r.mu.Lock()
	r.thaw = max(r.thaw, r.Proxy.Clock.Now()+d)
	r.mu.Unlock()
	thaw := p.link.Freeze()
	p.signal(Suspend)
	p.Redeliver(min(noticeDelay, d/2))
	r.Proxy.Clock.Sleep(p.ctx, d)
	p.signal(Resume)
	thaw()
}

// Thaw is when the last start to be frozen wakes, or woke. It is zero if none has been frozen.
func (r *Run) Thaw() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.thaw
}

func (p *process) Redeliver(delay time.Duration) {
	r := p.run
	if r.extraStarts.Add(1) > maxExtraStarts {
		return
	}
	if len(p.tasks) > 0 {
		r.later(delay, func() { r.deliver(event.Redelivery, p.tasks) })
		return
	}
	for _, task := range r.open.all() { // a service may be at work on any of them
		r.later(delay, func() {
			if r.open.get(task.ID) != nil {
				r.deliver(event.Redelivery, []Task{task.Task})
			}
		})
	}
}

// Operate does "reconcile" itself, as a delivery, and a cancel that the rules describe.
// It leaves any other action to the target.
func (p *process) Operate(action, task string, delay time.Duration) (noticed func() bool) {
	r := p.run
	operator, operates := r.target.(Operator)
	cancels := action == event.Cancel && r.of.Header.Rules.CancelOn != ""
	if cancels && delay < time.Millisecond {
		return r.cancelTask(task)
	}
	r.later(delay, func() {
		switch {
		case cancels:
			r.cancelTask(task)
		case action == string(event.Reconcile):
			if r.extraStarts.Add(1) <= maxExtraStarts {
				r.reconcile(p.tasks)
			}
		case operates:
			operator.Operate(action, task)
		}
	})
	return func() bool { return true }
}
