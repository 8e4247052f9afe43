package process

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/redact"
)

// A Recording is what [Record] kept.
type Recording struct {
	*runner.Recording
	// Command is the agent's, with the tape's aliases for its secrets.
	Command []string
	// Submit is likewise the line that gave a worker its task. It is empty for any other agent.
	Submit string
}

// Record runs the command once against its real services, with this process's
// stdin. An earlier tape at path is replaced only by a whole and good recording.
// Errors include [*UsageError] and [*runner.RecordError].
func Record(
	ctx context.Context, path string, rules tape.Rules, o Options, stdout, stderr io.Writer,
) (*Recording, error) {
	a, err := newAgent(o)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(o.Argv, redact.IsRedacted) {
		return nil, usage(
			"the command has a placeholder for a secret, which a real service would refuse: give the real " +
				"command after --",
		)
	}
	a.recording, a.safe = true, a.own
	if a.services, err = recordingServices(a.own, o); err != nil {
		return nil, err
	}
	a.addresses, a.databases = a.knownAddresses(nil), a.recordedDatabases()
	redactor, err := a.redactor(rules)
	if err != nil {
		return nil, err
	}
	c := &runner.Case{
		Header:   tape.Header{Rules: rules},
		Redactor: redactor,
		Tasks:    []runner.Task{{ID: runner.MainTask}},
	}
	// Ctrl-C ends a good recording of a service, so the agent's start decides what it means.
	recording, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	stopInterrupting := context.AfterFunc(ctx, interrupt)
	c.Open = func(run *runner.Run) (runner.Target, error) {
		r, err := a.open(run)
		if err != nil {
			return nil, err
		}
		r.stdin, r.stdout, r.stderr = os.Stdin, &sharedWriter{to: stdout}, &sharedWriter{to: stderr}
		if stopInterrupting(); o.Drive != "" {
			r.stdin = nil // it is the line's
		}
		recorded := &recordedAgent{run: r, user: ctx, interrupt: interrupt, activity: watchActivity(run)}
		return commandTarget{runner.OneShot{Run: run, Launch: recorded.launch}, r}, nil
	}
	recorder := runner.Recorder{
		Case: c, Wall: runner.NoWall, Header: a.header,
		HowToCall: "If the agent reads a service's URL from a variable, name that variable with --via.",
	}
	recorded, err := recorder.Record(recording, path)
	_, aboutPath := errors.AsType[runner.PathError](err)
	misplaced := errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if aboutPath && misplaced {
		return nil, usage("%v; choose another place for the tape", err)
	} else if err != nil {
		return nil, err
	}
	kept := &Recording{Recording: recorded, Command: redactor.Command(o.Argv)}
	if Works(recorded.Events) {
		kept.Submit = redactor.Command([]string{o.Drive})[0]
	}
	return kept, nil
}

// A sharedWriter takes the output of the agent, of the line that drives it, and of mishap.
type sharedWriter struct {
	mu sync.Mutex
	to io.Writer // nil discards
}

func (w *sharedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.to, io.Discard).Write(data)
}
