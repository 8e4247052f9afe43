package inprocess

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/mishap-dev/mishap/harness/hooks"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
)

// Launch runs a function as one start of the agent. An error is exit 1, and
// a panic a crash. After a kill it returns at once: the function's goroutines
// end as they reach the severed link.
func Launch(start *runner.Start, agent func(context.Context) error) (event.Exit, error) {
	ctx, cancel := context.WithCancelCause(start.Context)
	defer cancel(nil)
	exited := make(chan event.Exit, 1)
	go func() {
		exit := event.Exit{Code: 1} // stands after runtime.Goexit
		defer func() {
			if value := recover(); value != nil {
				exit = event.Exit{Code: 2, Crash: fmt.Sprint("panic: ", value), Stderr: panicSite(debug.Stack())}
			}
			exited <- exit
		}()
		if err := agent(ctx); err != nil {
			exit.Stderr = err.Error()
		} else {
			exit.Code = 0
		}
	}()
	for {
		select {
		case exit := <-exited:
			if start.Context.Err() == nil {
				return exit, nil
			}
		case signal := <-start.Signals:
			if signal == runner.Terminate {
				cancel(hooks.ErrTerminated)
			}
			continue
		case <-start.Context.Done():
		}
		return event.Exit{Code: killedCode}, nil
	}
}

// killedCode is what a shell reports after SIGKILL.
const killedCode = 137

// panicSite keeps the functions of a stack and drops its addresses, which differ from run to run.
func panicSite(stack []byte) string {
	_, frames, _ := strings.Cut(string(stack), "\npanic(")
	var functions []string
	for line := range strings.Lines(frames) {
		if end := strings.LastIndexByte(line, '('); end > 0 && line[0] != '\t' && !strings.HasPrefix(line, "created by") {
			functions = append(functions, line[:end])
		}
	}
	return strings.Join(functions, "\n")
}
