package runner

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// signalTime is how long a call is held for a signal to take effect, so that the signal comes first on any machine.
const signalTime = time.Second

// cancelTask cancels a task in the way that the rules say its user does, if that can still be done.
// It returns a test of whether the agent has had time to notice.
func (r *Run) cancelTask(task string) (noticed func() bool) {
	report := func() {
		r.Proxy.Log.Append(event.Event{Kind: event.KindReport, Task: task, Report: &event.Report{Name: event.Cancel}})
	}
	if service, ok := r.target.(Interruptible); ok {
		if !service.CallerWaits() {
			return func() bool { return true }
		}
		report()
		return service.Interrupt([]event.Move{event.HangUp})
	}
	signal := Terminate
	if r.of.Header.Rules.CancelOn == event.BySIGINT {
		signal = Interrupt
	}
	p := r.newestStart()
	if p == nil {
		return func() bool { return true }
	}
	report()
	p.mark(event.Cancelled)
	p.terminate(signal, terminationGrace)
	at := r.Proxy.Clock.Now()
	return func() bool { return r.Proxy.Clock.Now() >= at+signalTime }
}

// newestStart is nil if that one has ended.
func (r *Run) newestStart() *process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running[r.launched]
}
