package process

import (
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/keeper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
)

// systemPowers tries what this system lets this user do about a command.
var systemPowers = sync.OnceValue(func() sandbox.Powers {
	if canSupervise() {
		return sandbox.Powers{Supervises: true, DeniesWrites: true, DeniesNetwork: true}
	}
	return sandbox.Walls()
})

// Watches reports whether this system lets mishap see all that an agent does.
func Watches() bool { return systemPowers().Supervises }

// canSupervise has a keeper look for a program that is not there. The supervisor
// hears of that only if it can both stop a call and read the caller's memory.
func canSupervise() bool {
	k, err := keeper.New(keeper.Options{})
	if err != nil {
		return false
	}
	defer k.Close()
	var heard witness
	s := &supervisor.Supervisor{Reads: true, Watcher: &heard}
	filter, err := s.Filter()
	if err == nil {
		_, err = k.Run(
			keeper.Command{Argv: []string{"/no/such/program"}, Sandbox: &sandbox.Rules{Filter: filter}},
			s.Serve,
			func() {},
		)
	}
	return err == nil && heard.Load()
}

type witness struct{ atomic.Bool }

func (w *witness) Looked(string)           { w.Store(true) }
func (*witness) Appends(string)            {}
func (*witness) Touched(event.Act, string) {}
