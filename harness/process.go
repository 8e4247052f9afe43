package harness

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// terminationGrace is the time between SIGTERM and SIGKILL.
const terminationGrace = 10 * time.Second

// A process is one start of the agent, and what faults can do to it.
type process struct {
	session *session
	tasks   []Task
	link    *proxy.Link
	ctx     context.Context
	cancel  context.CancelCauseFunc
	signals chan Signal

	mu      sync.Mutex
	stopped event.Stop
	wallAt  time.Duration
}

// A staleChecker is a stand-in that can tell when its tape no longer fits the agent.
type staleChecker interface {
	Stale(*event.Exit) *event.Doubt
}

// launch runs one start to its end.
func (s *session) launch(cause event.Cause, tasks []Task) event.Exit {
	p := &process{session: s, tasks: tasks, signals: make(chan Signal, 8), wallAt: s.Proxy.Clock.Now() + s.wall}
	p.ctx, p.cancel = context.WithCancelCause(context.WithoutCancel(s.Context))
	defer p.cancel(nil)

	launch := &event.Launch{Cause: cause}
	for _, task := range tasks {
		launch.Tasks = append(launch.Tasks, task.ID)
	}
	var only string
	if len(tasks) == 1 {
		only = tasks[0].ID
	}
	s.mu.Lock()
	s.launched++
	number := s.launched
	p.link = s.Proxy.Connect(number, only, p)
	s.running[number] = p
	s.mu.Unlock()

	s.Proxy.Log.Append(event.Event{Kind: event.KindStart, Task: only, Start: number, Launch: launch})
	defer context.AfterFunc(s.Context, p.Kill)()
	go p.watchWall()
	exit, err := s.stage.Launch(&Start{
		Number: number, Cause: cause, Tasks: tasks, Link: p.link, Context: p.ctx, Signals: p.signals,
		Excuse: p.Excuse, Expire: func() { p.stop(event.Wall) },
	})
	p.link.Close()
	p.mu.Lock()
	exit.Stop = p.stopped
	p.mu.Unlock()
	s.mu.Lock()
	delete(s.running, number)
	s.killed = s.killed || p.ctx.Err() != nil
	s.mu.Unlock()

	if err != nil {
		s.trouble(err)
	} else if checker, ok := s.stage.Upstream.(staleChecker); ok && cause == event.First {
		s.doubtFailedTools(checker)
		if doubt := checker.Stale(&exit); doubt != nil {
			s.doubt(doubt)
		}
	}
	s.Proxy.Log.Append(event.Event{Kind: event.KindExit, Task: only, Start: number, Exit: &exit})
	return exit
}

func (p *process) watchWall() {
	clock := p.session.Proxy.Clock
	for {
		p.mu.Lock()
		left := p.wallAt - clock.Now()
		p.mu.Unlock()
		if left <= 0 {
			p.stop(event.Wall)
			return
		}
		if !clock.Sleep(p.ctx, left) {
			return
		}
	}
}

func (p *process) Excuse(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wallAt += d
}

// stop fences the process before it ends it, so that its last gasp changes nothing.
func (p *process) stop(why event.Stop) {
	p.mark(why)
	p.link.Sever()
	p.cancel(ErrKilled)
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
	p.signal(Terminate)
	go func() {
		if p.session.Proxy.Clock.Sleep(p.ctx, terminationGrace) {
			p.stop(event.Terminated)
		}
	}()
}

func (p *process) Freeze(d time.Duration) {
	p.Excuse(d)
	thaw := p.link.Freeze()
	p.signal(Suspend)
	p.Redeliver(min(restartDelay, d/2))
	p.session.Proxy.Clock.Sleep(p.ctx, d)
	p.signal(Resume)
	thaw()
}

func (p *process) Redeliver(delay time.Duration) {
	if p.session.extraStarts.Add(1) <= maxExtraStarts {
		p.session.later(delay, func() { p.session.deliver(event.Redelivery, p.tasks) })
	}
}

func (p *process) Operate(action, task string, delay time.Duration) {
	s := p.session
	s.later(delay, func() {
		switch reconciles := action == string(event.Reconcile); {
		case reconciles && s.extraStarts.Add(1) <= maxExtraStarts:
			s.reconcile(p.tasks)
		case !reconciles && s.stage.Operate != nil:
			s.stage.Operate(action, task)
		}
	})
}
