package proxy

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// TaskHeader names the task of a call, where one start works on several.
const TaskHeader = "X-Agent-Run"

var (
	// ErrInjected is what a point returns when a fault fails its operation.
	ErrInjected = errors.New("mishap: injected store failure")
	// ErrSevered means that the start has been killed, or has ended.
	ErrSevered = errors.New("mishap: this start of the agent is over")
)

// Crash ends the calling goroutine if err is [ErrSevered], and otherwise
// returns err. A killed agent must not get to handle its own death.
func Crash(err error) error {
	if errors.Is(err, ErrSevered) {
		runtime.Goexit()
	}
	return err
}

// A Link is the proxy as one start of the agent sees it.
type Link struct {
	proxy   *Proxy
	start   int
	task    string
	process fault.Process
	cut     chan struct{} // closed by Sever or Close
	closed  chan struct{} // closed by Close
	reached sync.Map      // the names of live services and of locks

	mu     sync.Mutex
	open   []*call
	ended  event.Ending  // how open calls ended when the link was cut
	frozen chan struct{} // closed at the thaw
}

// Connect makes the link for a start. If task is empty, each call names its own
// in [TaskHeader]. Process may be nil if no fault will need it.
func (p *Proxy) Connect(start int, task string, process fault.Process) *Link {
	return &Link{
		proxy: p, start: start, task: task, process: process, cut: make(chan struct{}), closed: make(chan struct{}),
	}
}

// Sever fences a start that is being killed: its open calls end, and nothing
// that it does from now on reaches the tape or an upstream. The connections
// stay open until Close, so that a dying process has no error to react to.
func (l *Link) Sever() { l.end(event.Severed) }

// Close ends the link once its start has gone. Call it once.
func (l *Link) Close() {
	l.end(event.Abandoned)
	close(l.closed)
}

func (l *Link) end(how event.Ending) {
	l.mu.Lock()
	if l.ended != "" {
		l.mu.Unlock()
		return
	}
	l.ended = how
	open := slices.Clone(l.open)
	l.mu.Unlock()
	for _, c := range open {
		c.finish(how)
	}
	close(l.cut)
}

// Kill kills the start, for a transport that has carried out its part of a fault.
func (l *Link) Kill() { l.process.Kill() }

// Closed is closed once the start has gone.
func (l *Link) Closed() <-chan struct{} { return l.closed }

// IsCut reports whether the link has been severed or closed.
func (l *Link) IsCut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended != ""
}

// Freeze holds the start's calls and points until thaw is called.
func (l *Link) Freeze() (thaw func()) {
	frozen := make(chan struct{})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.frozen = frozen
	return func() { close(frozen) }
}

// admit waits out a freeze, and reports whether the start may go on.
func (l *Link) admit(keys ...string) bool {
	l.mu.Lock()
	frozen := l.frozen
	l.mu.Unlock()
	if frozen != nil {
		select {
		case <-frozen:
		case <-l.cut:
		}
	}
	l.proxy.spread(l.start, keys...)
	return !l.IsCut()
}

func (l *Link) taskOr(named string) string {
	if l.task != "" {
		return l.task
	}
	if resolve := l.proxy.Resolve; resolve != nil && named != "" {
		return resolve(named)
	}
	return named
}

// Report puts the agent's own account of something on the tape.
func (l *Link) Report(task string, report event.Report) {
	if !l.IsCut() {
		l.ReportLasting(task, report)
	}
}

// ReportLasting is Report for a change that outlasts the start, and so counts even if that has just been killed.
func (l *Link) ReportLasting(task string, report event.Report) {
	l.proxy.Log.Append(event.Event{Kind: event.KindReport, Task: l.taskOr(task), Start: l.start, Report: &report})
}

// Doubt puts on the tape a doubt about the start, as when a transport cannot carry its call.
func (l *Link) Doubt(doubt *event.Doubt) {
	l.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Task: l.task, Start: l.start, Doubt: doubt})
}

// Point lets faults hit a place inside the agent. It returns [ErrInjected], or the fault's
// own error, if the operation there must fail, and [ErrSevered] if the agent was killed.
func (l *Link) Point(task string, point event.Point) error {
	task = l.taskOr(task)
	if !l.admit(task, point.Name) {
		return ErrSevered
	}
	place := fault.Place{Point: &point}
	if l.isTaped(point) {
		l.proxy.Log.Append(event.Event{Kind: event.KindPoint, Task: task, Start: l.start, Point: &point})
	}
	faults := &chain{link: l, task: task, place: place}
	failed := faults.run(l.proxy.Faults.match(task, place)) != nil
	switch {
	case l.IsCut():
		return ErrSevered
	case failed:
		return cmp.Or(faults.err, ErrInjected)
	}
	return nil
}

// isTaped leaves out the points that are too many to be worth an event.
func (l *Link) isTaped(point event.Point) bool {
	if point.Site == event.LiveTraffic || point.Site == event.StoreLock {
		_, before := l.reached.LoadOrStore(point.Name, true)
		return !before
	}
	return point.After == point.Made && point.Site != event.StoreAccess
}

// Parked counts the link's calls that a fault keeps waiting, and gives the
// reading of the clock at which the first of them goes on by itself.
func (l *Link) Parked() (calls int, until time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	until = forever
	for _, c := range l.open {
		due := time.Duration(c.parkedUntil.Load())
		parked := due != 0 && c.ctx.Err() == nil
		if count := c.countAs.Load(); count != nil {
			calls += (*count)(parked)
		} else if parked {
			calls++
		}
		if parked {
			until = min(until, due)
		}
	}
	return calls, until
}
