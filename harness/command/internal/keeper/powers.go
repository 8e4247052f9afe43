package keeper

import (
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/command/internal/sandbox"
	"github.com/mishap-dev/mishap/tape/event"
)

// Powers tries what this system lets this user do about a command.
var Powers = sync.OnceValue(func() sandbox.Powers {
	if canSupervise() {
		return sandbox.Powers{Supervises: true, DeniesWrites: true, DeniesNetwork: true}
	}
	return sandbox.Walls()
})

// canSupervise has a keeper look for a program that is not there. The supervisor
// hears of that only if it can both stop a call and read the caller's memory.
func canSupervise() bool {
	k, err := New(Options{})
	if err != nil {
		return false
	}
	defer k.Close()
	var heard witness
	command := Command{Argv: []string{"/no/such/program"}, Sandbox: &sandbox.Rules{Supervised: true, Reads: true}}
	_, err = k.Run(command, &sandbox.Supervisor{Watcher: &heard}, func() {})
	return err == nil && heard.Load()
}

type witness struct{ atomic.Bool }

func (w *witness) Looked(string)           { w.Store(true) }
func (*witness) Appends(string)            {}
func (*witness) Touched(event.Act, string) {}
