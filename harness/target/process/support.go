package process

import (
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
)

// systemSupport finds out which parts of the sandbox work for this user.
var systemSupport = sync.OnceValue(func() sandbox.Support {
	if canSupervise() {
		return sandbox.Support{Supervises: true, DeniesWrites: true, DeniesNetwork: true}
	}
	return sandbox.Unsupervised()
})

// Watches reports whether this system lets mishap see all that an agent does.
func Watches() bool { return systemSupport().Supervises }

// canSupervise has a reaper look for a program that is not there. The supervisor
// hears of that only if it can both stop a call and read the caller's memory.
func canSupervise() bool {
	k, err := reaper.New(reaper.Options{})
	if err != nil {
		return false
	}
	defer k.Close()
	var heard probeWatcher
	s := &supervisor.Supervisor{Reads: true, Watcher: &heard}
	filter, err := s.Filter()
	if err == nil {
		_, err = k.Run(
			reaper.Command{Argv: []string{"/no/such/program"}, Sandbox: &sandbox.Rules{Filter: filter}},
			s.Serve,
			func() {},
		)
	}
	return err == nil && heard.Load()
}

type probeWatcher struct{ atomic.Bool }

func (w *probeWatcher) Looked(string)           { w.Store(true) }
func (*probeWatcher) Appends(string)            {}
func (*probeWatcher) Touched(event.Act, string) {}
