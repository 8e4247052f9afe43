package harness

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// restartDelay is how long a queue takes to notice a dead worker. A command is restarted at once.
	restartDelay = time.Second
	maxRestarts  = 20
	// maxExtraStarts bounds the starts that faults add, each of which meets those faults again.
	maxExtraStarts = 20
)

// A session is one run in progress: its proxy, its stage and the starts of the agent.
type session struct {
	Run
	*Case
	stage *Stage
	wall  time.Duration

	starts      sync.WaitGroup
	guard       runawayGuard
	extraStarts atomic.Int64

	mu        sync.Mutex
	launched  int
	running   map[int]*process
	unsettled map[string]struct{}
	// killed means that goroutines may have been cut off, which is no leak of the agent's.
	killed bool
}

// conduct opens a case, lets script drive it, and closes its tape.
func conduct(ctx context.Context, c *Case, wall time.Duration, run Run, observers []func(*event.Event), script func(*session)) {
	s := &session{Run: run, Case: c, wall: wall, running: map[int]*process{}, unsettled: map[string]struct{}{}}
	opened := make(chan *proxy.Log, 1)
	perform := func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		s.Context = ctx
		s.Proxy = proxy.New(proxy.Options{
			Rules: c.Header.Rules, Recording: c.Header.Recording, Redactor: c.Redactor.Fork(), Virtual: c.Virtual,
		})
		s.guard = runawayGuard{limits: c.Header.Rules.Limits, halt: s.halt}
		s.Proxy.Log.Observe(s.guard.observe)
		for _, observer := range observers {
			s.Proxy.Log.Observe(observer)
		}
		opened <- s.Proxy.Log
		s.perform(script)
	}
	if !c.Virtual {
		perform(ctx)
	} else if leaked, stuck := inBubble(perform, s.progress(opened)); stuck != "" {
		s.Proxy.Log.Abort(&event.Doubt{
			Code:   event.CodeVirtualTimeStopped,
			Reason: "virtual time stopped, because the agent is blocked on something real: " + stuck,
			Remedy: stuckRemedy,
			Voids:  true,
		})
		return
	} else if leaked && !s.killed {
		s.Proxy.Log.Append(event.Event{Kind: event.KindOrphan, Text: "a goroutine was still blocked a minute after the agent had returned"})
	}
	s.settle(slices.Sorted(maps.Keys(s.unsettled))...)
	s.Proxy.Log.Append(event.Event{Kind: event.KindClose})
}

// progress counts the run's events for a watcher on another goroutine.
func (s *session) progress(opened <-chan *proxy.Log) func() int {
	log := sync.OnceValue(func() *proxy.Log { return <-opened })
	return func() int { return log().Count() }
}

func (s *session) perform(script func(*session)) {
	// The last events are added outside the bubble, where time means something else.
	defer s.Proxy.Clock.SetRate(0)
	var err error
	if s.stage, err = s.Open(&s.Run); err != nil {
		s.trouble(err)
		return
	}
	if s.stage.Close != nil {
		defer s.stage.Close()
	}
	s.Proxy.Upstream, s.Proxy.Live = s.stage.Upstream, s.stage.Live
	script(s)
	if s.stage.Finish != nil && s.Context.Err() == nil {
		if err := s.stage.Finish(); err != nil {
			s.trouble(err)
		}
	}
}

func (s *session) doubt(doubt *event.Doubt) {
	s.Proxy.Log.Append(event.Event{Kind: event.KindDoubt, Doubt: doubt})
}

func (s *session) trouble(err error) {
	s.doubt(&event.Doubt{
		Code:   event.CodeHarnessTrouble,
		Reason: "the harness could not do its part: " + err.Error(),
		Voids:  true,
	})
}

// submit puts tasks on the tape.
func (s *session) submit(tasks ...Task) {
	for _, task := range tasks {
		s.mu.Lock()
		s.unsettled[task.ID] = struct{}{}
		s.mu.Unlock()
		s.Proxy.Log.Append(event.Event{Kind: event.KindTask, Task: task.ID, Job: &task.Job})
	}
}

// settle declares that nothing more will happen to the tasks.
func (s *session) settle(tasks ...string) {
	for _, task := range tasks {
		s.mu.Lock()
		delete(s.unsettled, task)
		s.mu.Unlock()
		s.Proxy.Log.Append(event.Event{Kind: event.KindSettled, Task: task})
	}
}

// deliver hands tasks to the agent as a queue would: again, each time that it
// dies on them.
func (s *session) deliver(cause event.Cause, tasks []Task) {
	for restarts := 0; ; restarts++ {
		exit := s.launch(cause, tasks)
		died := exit.Stop == event.Killed || exit.Stop == event.Terminated && exit.Code != 0
		if !died || s.NoRestart || restarts == maxRestarts || s.Context.Err() != nil {
			return
		}
		if s.Virtual {
			time.Sleep(restartDelay)
		}
		cause = event.Restart
	}
}

// later does something after a delay, and makes the run wait for it.
func (s *session) later(delay time.Duration, do func()) {
	s.starts.Go(func() {
		if s.Proxy.Clock.Sleep(s.Context, delay) {
			do()
		}
	})
}

// wait returns once every start, and everything that a fault set going, has ended.
func (s *session) wait() { s.starts.Wait() }

func (s *session) reconcile(tasks []Task) {
	if s.stage.Reconciles && s.Context.Err() == nil {
		s.launch(event.Reconcile, tasks)
	}
}

// halt stops a start that is out of control. It is called with the log locked.
func (s *session) halt(start int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.running[start]; p != nil {
		go p.stop(event.Runaway)
	}
}
