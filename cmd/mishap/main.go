// Command mishap tests an LLM agent under faults and crashes, and says which promise broke.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/project"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
)

// The exit codes.
const (
	exitHeld         = 0
	exitViolated     = 1
	exitUsage        = 2
	exitInconclusive = 3
)

// An exitError ends mishap with a code other than that of bad input. Without
// a cause, the reason has already been shown.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func (e *exitError) Unwrap() error { return e.cause }

// trouble marks an error as the harness's own, not the user's input.
func trouble(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitInconclusive, err}
}

func main() { os.Exit(run(os.Args[1:])) }

// reexecuted runs the modes in which mishap starts itself.
func reexecuted(args []string) (handled bool, code int) {
	if handled, code = reference.Internal(args); !handled {
		handled, code = process.Internal(args)
	}
	return handled, code
}

func run(args []string) int {
	if handled, code := reexecuted(args); handled {
		return code
	}
	// Runs make much short-lived garbage on a small heap. This is never touched, so it takes
	// no memory, but it spaces collections out without multiplying a heap that is large.
	defer runtime.KeepAlive(make([]byte, 40<<20))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	root := rootCommand()
	root.SetArgs(args)
	verb, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitHeld
	}
	code := exitUsage
	if _, incomplete := errors.AsType[project.UsageError](err); incomplete {
		err = usageError(verb, "%v", err)
	} else if _, unable := errors.AsType[project.SystemError](err); unable {
		code = exitInconclusive
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		code = exit.code
		err = exit.cause
	}
	if errors.Is(err, context.Canceled) {
		code = exitInconclusive
		err = errors.New("interrupted; there is no verdict")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mishap:", reports.Printable(err.Error()))
	}
	// The proxy has already printed its one JSON value.
	if err != nil && code == exitInconclusive && wantsJSON(verb) && verb.Name() != "proxy" {
		_ = writeJSON(os.Stdout, unjudged(err)) // the error has been shown
	}
	return code
}

// unjudged is what --json prints when trouble left no result.
func unjudged(err error) map[string]any {
	return map[string]any{
		"verdict": invariants.Inconclusive, "error": err.Error(),
		"runs": 0, "inconclusive": 0, "elapsed_ms": 0, "invariants": []any{}, "violations": []any{},
	}
}
