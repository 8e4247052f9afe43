package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A RecordError means that the command ran, but gave nothing worth keeping: it
// failed, made no call, or did something that mishap could not carry.
type RecordError struct{ Reason, Remedy string }

func (e *RecordError) Error() string { return e.Reason + ", so no tape was written. " + e.Remedy }

// Record runs the command once against its real services, with this process's
// stdin. Path is replaced only if the recording is good; until then the tape
// grows in a file beside it. Errors include [*UsageError] and [*RecordError].
func Record(ctx context.Context, path string, rules tape.Rules, o Options, stdout, stderr io.Writer) (*tape.Tape, error) {
	a, err := newAgent(o)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(o.Argv, tape.HasPlaceholder) {
		return nil, usage("the command has a placeholder for a secret, which a real service would refuse: give the real command after --")
	}
	a.recording, a.safe = true, a.own
	if a.services, err = recordingServices(a.own, o); err != nil {
		return nil, err
	}
	redactor, err := a.redactor(rules)
	if err != nil {
		return nil, err
	}
	t := &tape.Tape{Header: a.header(rules, redactor)}

	// Finding that the tape cannot be written must not cost a real run.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, usage("%s is a folder: give the tape's file name", path)
	}
	partial := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d.partial", filepath.Base(path), os.Getpid()))
	writer, err := tape.Create(partial, &t.Header)
	if err != nil {
		return nil, usage("%v", err)
	}
	defer func() { _ = os.Remove(partial) }()

	p := proxy.New(proxy.Options{Rules: rules, Redactor: redactor})
	p.Live = a.live
	p.Log.Observe(func(e *event.Event) {
		t.Events = append(t.Events, *e)
		_ = writer.Append(e) // Close returns the first error
	})
	err = a.record(ctx, p, stdout, stderr)
	p.Log.Append(event.Event{Kind: event.KindClose})
	if err = errors.Join(err, writer.Close()); err == nil {
		err = whyUseless(t.Events)
	}
	if err == nil {
		redactor.Tape(t)
		err = tape.WriteFile(path, t)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (a *agent) header(rules tape.Rules, redactor *tape.Redactor) tape.Header {
	header := tape.Header{Source: tape.Recorded, Placeholders: redactor.Placeholders(), Rules: rules}
	for _, s := range a.services {
		header.Services = append(header.Services, tape.Service{Variable: s.variable, URL: redactor.Text(s.url.String())})
	}
	header.Rules.Secrets = slices.Clone(rules.Secrets)
	for i, secret := range rules.Secrets {
		header.Rules.Secrets[i].Placeholder = header.Placeholders[secret.Variable]
	}
	return header
}

func (a *agent) record(ctx context.Context, p *proxy.Proxy, stdout, stderr io.Writer) error {
	r, err := a.open(ctx, p)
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
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	p.Log.Append(event.Event{Kind: event.KindExit, Task: task, Start: number, Exit: &exit})
	err = r.check(ctx)
	p.Log.Append(event.Event{Kind: event.KindSettled, Task: task})
	return err
}

// whyUseless returns a [*RecordError] unless the events are those of a good run.
func whyUseless(events []event.Event) error {
	var called bool
	var unreached string
	for _, exchange := range tape.Exchanges(events) {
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
