package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// A Recorder makes one real run onto a tape.
type Recorder struct {
	// Case opens a target whose calls are all live.
	Case *Case
	Wall time.Duration
	// Header makes the tape's. It is called with no events before the run, and with all of them after it.
	Header func(*redact.Redactor, []event.Event) tape.Header
	// HowToCall is the remedy for an agent that made no call.
	HowToCall string
}

// A Recording is what a [Recorder] kept.
type Recording struct {
	*tape.Tape
	// Summary says where it is. That is beside the path that was asked for, if an earlier file had to stay.
	Summary *redact.Summary
	// Interrupted means that the context ended before the agent did.
	Interrupted bool
}

// A RecordError means that the agent ran, but gave nothing worth keeping: it
// failed, made no call, or did something that mishap could not carry.
type RecordError struct {
	Reason, Remedy string
	// Exit is set if the agent failed.
	Exit *event.Exit
}

func (e *RecordError) Error() string { return e.Reason + ", so no tape was written. " + e.Remedy }

// A PathError means that the tape cannot be written. The agent has not run.
type PathError struct{ error }

func (e PathError) Unwrap() error { return e.error }

// Record runs the agent. An earlier tape at path is replaced only by a whole and good recording.
func (rec Recorder) Record(ctx context.Context, path string) (*Recording, error) {
	redactor := rec.Case.Redactor
	file, err := redact.NewRecorder(path, rec.Header(redactor, nil), redactor)
	if err != nil {
		return nil, PathError{err}
	}
	t := new(tape.Tape)
	keep := func(e *event.Event) { t.Events = append(t.Events, *e) }
	script := new(realRun)
	options := Options{Wall: rec.Wall, Baseline: true, Observers: []func(*event.Event){keep, file.Observe}}
	run := play(ctx, rec.Case, script, options, redactor)

	end := file.Finish
	called := slices.ContainsFunc(t.Events, func(e event.Event) bool { return e.Request != nil })
	switch {
	case script.interrupted && called:
		end = file.KeepPartial // its writes really happened
	case script.interrupted:
		err = &RecordError{Reason: "interrupted before the first call", Remedy: "An earlier one is as it was."}
	default:
		err = cmp.Or(run.err, rec.whyUseless(t.Events))
	}
	if err != nil {
		return nil, errors.Join(err, file.Discard())
	}
	redactor.Tape(t) // a later call may have shown that a value in an earlier one is a secret
	t.Header = rec.Header(redactor, t.Events)
	file.Header = t.Header
	summary, err := end()
	if err != nil {
		return nil, err
	}
	return &Recording{Tape: t, Summary: summary, Interrupted: script.interrupted}, nil
}

// A realRun is the script of a recording: one delivery, with no fault to heal.
type realRun struct{ interrupted bool }

func (s *realRun) play(r *Run) {
	for _, task := range r.deliverAll() {
		r.finish(task.ID)
	}
	if s.interrupted = r.Context.Err() != nil; s.interrupted {
		for _, task := range r.of.Tasks {
			r.open.remove(task.ID) // it must not settle, as the agent had not done with it
		}
		r.doubt(&event.Doubt{
			Code:   event.CodeRecordingInterrupted,
			Reason: "the recording was interrupted before the agent had ended",
			Remedy: "Record a run that ends by itself.",
		})
	}
}

// whyUseless returns a [*RecordError] unless the events are those of a good run.
func (rec Recorder) whyUseless(events []event.Event) error {
	called := false
	remedy := "Record a run that succeeds."
	var unreached string
	for _, exchange := range event.Exchanges(events) {
		if !exchange.Request.Peer.InPlan() {
			continue
		}
		called = true
		if reply := exchange.Reply; reply != nil && reply.Status == 0 && reply.End != event.Abandoned {
			unreached = " " + exchange.Request.URL + " gave no answer."
		}
	}
	for _, e := range events {
		switch {
		case e.Doubt != nil && e.Doubt.Voids:
			return &RecordError{Reason: e.Doubt.Reason, Remedy: e.Doubt.Remedy}
		case e.Exit != nil && e.Exit.Code != 0:
			reason := fmt.Sprintf("the command failed with exit code %d", e.Exit.Code)
			return &RecordError{Reason: reason, Remedy: remedy + unreached, Exit: e.Exit}
		case e.Exit != nil && e.Exit.Crash != "":
			return &RecordError{Reason: "the agent's server crashed: " + e.Exit.Crash, Remedy: remedy + unreached}
		case e.Check != nil && !e.Check.Success:
			return &RecordError{Reason: "the check command failed", Remedy: remedy + unreached}
		}
	}
	for _, e := range slices.Backward(events) {
		if e.Claim != nil && e.Claim.Answer != nil && !e.Claim.Answer.IsSubmit() {
			if reading := answers.Read(e.Claim.Status, e.Claim.Answer); reading.State == event.ClaimFailed {
				reason := fmt.Sprintf("the service's last answer was a failure: %.200q", reading.Problem)
				return &RecordError{Reason: reason, Remedy: remedy + unreached}
			}
			break
		}
	}
	if !called {
		return &RecordError{Reason: "the agent made no call that mishap could see", Remedy: rec.HowToCall}
	}
	return nil
}
