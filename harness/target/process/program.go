package process

import (
	"context"
	"errors"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Program starts a command offline for one run of a target that has its own
// case, with its own tasks and stand-ins, and tells each start what to do.
type Program struct{ run *run }

// Open prepares the run. The command must be a trusted one: where the system
// cannot hold it in, it runs all the same.
func Open(of *runner.Run, o Options) (*Program, error) {
	a, _, err := offline("", tape.Header{}, o)
	if unsafe := new(UnsafeError); errors.As(err, &unsafe) {
		o.Network = true
		o.Writable = []string{"/"}
		a, _, err = offline("", tape.Header{}, o)
	}
	if err != nil {
		return nil, err
	}
	r, err := a.open(of)
	if err != nil {
		return nil, err
	}
	r.watched = false // there is no recording to compare it with
	// It may have a deadline on the real clock, so the run's must not stop while a restart waits for a core.
	r.sharesClock = true
	return &Program{r}, nil
}

// Launch runs one start to its end, with more variables.
func (p *Program) Launch(start *runner.Start, env map[string]string) (event.Exit, error) {
	return p.run.launchWith(start, env)
}

// Service returns the command as a long-running service, whose processes listen on PORT.
func (p *Program) Service() *Server {
	p.run.releaseCore()
	return newServer(p.run)
}

// PauseWrites waits for the writes that the starts have begun, and lets no other begin until it is resumed.
func (p *Program) PauseWrites() (resume func()) { return p.run.store.Pause(context.Background()) }

// Close clears up, after the last start has ended.
func (p *Program) Close() {
	p.run.close()
	removeTree(p.run.files.toolchain.Folder)
}
