package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// A RecordError means that the command ran, but gave nothing worth keeping: it
// failed, made no call, or did something that mishap could not carry.
type RecordError struct{ Reason, Remedy string }

func (e *RecordError) Error() string { return e.Reason + ", so no tape was written. " + e.Remedy }

// A Recording is what [Record] kept.
type Recording struct {
	*tape.Tape
	// Summary says where it is. That is beside the path that was asked for, if an earlier file had to stay.
	Summary *redact.Summary
	// Command is the agent's, with the tape's aliases for its secrets.
	Command []string
	// Interrupted means that the context ended before the agent did.
	Interrupted bool
}

// Record runs the command once against its real services, with this process's
// stdin. An earlier tape at path is replaced only by a whole and good recording.
// Errors include [*UsageError] and [*RecordError].
func Record(ctx context.Context, path string, rules tape.Rules, o Options, stdout, stderr io.Writer) (*Recording, error) {
	a, err := newAgent(o)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(o.Argv, redact.IsRedacted) {
		return nil, usage("the command has a placeholder for a secret, which a real service would refuse: give the real command after --")
	}
	a.recording, a.safe = true, a.own
	if a.services, err = recordingServices(a.own, o); err != nil {
		return nil, err
	}
	a.addresses = a.knownAddresses(nil)
	redactor, err := a.redactor(rules)
	if err != nil {
		return nil, err
	}
	// Finding that the tape cannot be written must not cost a real run.
	recorder, err := redact.NewRecorder(path, a.header(redactor, nil), redactor)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, usage("%v; choose another place for the tape", err)
	} else if err != nil {
		return nil, err
	}

	t := new(tape.Tape)
	p := proxy.New(proxy.Options{Rules: rules, Redactor: redactor})
	p.Live = a.live
	p.Log.Observe(func(e *event.Event) {
		t.Events = append(t.Events, *e)
		recorder.Observe(e)
	})
	err = a.record(ctx, p, stdout, stderr)
	interrupted := err != nil && ctx.Err() != nil
	if interrupted {
		p.Log.Append(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
			Code: event.CodeRecordingInterrupted, Reason: "the recording was interrupted before the agent had ended",
			Remedy: "Record a run that ends by itself.",
		}})
	}
	p.Log.Append(event.Event{Kind: event.KindClose})
	end := recorder.Finish
	if interrupted && slices.ContainsFunc(t.Events, func(e event.Event) bool { return e.Request != nil }) {
		end = recorder.KeepPartial // its writes really happened
	} else if interrupted {
		return nil, errors.Join(&RecordError{"interrupted before the first call", "An earlier one is as it was."}, recorder.Discard())
	} else if err = cmp.Or(err, whyUseless(t.Events)); err != nil {
		return nil, errors.Join(err, recorder.Discard())
	}
	redactor.Tape(t)
	t.Header = a.header(redactor, t.Events)
	recorder.Header = t.Header
	summary, err := end()
	if err != nil {
		return nil, err
	}
	return &Recording{Tape: t, Summary: summary, Command: redactor.Command(o.Argv), Interrupted: interrupted}, nil
}

func (a *agent) record(ctx context.Context, p *proxy.Proxy, stdout, stderr io.Writer) error {
	r, err := a.open(ctx, p, true)
	if err != nil {
		return err
	}
	defer r.close()
	r.stdin, r.stdout, r.stderr = os.Stdin, stdout, stderr

	const task, number = harness.MainTask, 1
	p.Log.Append(event.Event{Kind: event.KindTask, Task: task, Job: &event.Job{}})
	p.Log.Append(event.Event{Kind: event.KindStart, Task: task, Start: number, Launch: &event.Launch{Cause: event.First, Tasks: []string{task}}})
	link := p.Connect(number, task, nil)
	exit, err := r.launch(&harness.Start{Number: number, Cause: event.First, Link: link, Context: ctx})
	link.Close()
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		exit.Stop = event.Killed
	}
	p.Log.Append(event.Event{Kind: event.KindExit, Task: task, Start: number, Exit: &exit})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err = r.check(ctx)
	p.Log.Append(event.Event{Kind: event.KindSettled, Task: task})
	return err
}

// whyUseless returns a [*RecordError] unless the events are those of a good run.
func whyUseless(events []event.Event) error {
	var called bool
	var unreached string
	for _, exchange := range event.Exchanges(events) {
		called = called || exchange.Request.Peer != event.Telemetry
		if exchange.Reply != nil && exchange.Reply.Status == 0 && exchange.Reply.End != event.Abandoned && exchange.Request.Peer != event.Telemetry {
			unreached = " " + exchange.Request.URL + " gave no answer."
		}
	}
	for _, e := range events {
		switch {
		case e.Doubt != nil && e.Doubt.Voids:
			return &RecordError{e.Doubt.Reason, e.Doubt.Remedy}
		case e.Exit != nil && e.Exit.Code != 0:
			return &RecordError{fmt.Sprintf("the command failed with exit code %d", e.Exit.Code), "Record a run that succeeds." + unreached}
		case e.Check != nil && !e.Check.Success:
			return &RecordError{"the check command failed", "Record a run that succeeds." + unreached}
		}
	}
	if !called {
		return &RecordError{"the command made no call that mishap could see", "If the agent reads a service's URL from a variable, name that variable with --via."}
	}
	return nil
}
