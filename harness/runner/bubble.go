package runner

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const (
	// leakGrace is the virtual time that goroutines get to wind down.
	leakGrace = time.Minute

	stuckRemedy = "In virtual time an agent may only wait on its context, timers, its own channels and the given " +
		"client. Do not use sockets or channels from outside the run, or hold a mutex across a call or a sleep."
)

// StuckAfter is how long a bubble may go without an event, in real time. It is
// far more than a loaded machine needs. Tests shorten it.
var StuckAfter = 20 * time.Second

// inBubble runs a function in virtual time. It reports whether goroutines
// outlived it or, if its progress stopped, what they were blocked on.
//
// synctest.Test needs only a zero testing.T, which is not documented; a test guards that.
func inBubble(perform func(context.Context), progress func() int) (leaked bool, stuck string) {
	done := make(chan bool, 1)
	go func() {
		defer func() {
			value := recover()
			if value != nil && !strings.HasPrefix(fmt.Sprint(value), "deadlock") {
				panic(value)
			}
			done <- value != nil
		}()
		synctest.Test(new(testing.T), func(*testing.T) {
			perform(context.Background())
			time.Sleep(leakGrace)
		})
	}()

	watchdog := time.NewTicker(StuckAfter / 2)
	defer watchdog.Stop()
	for seen, still := -1, 0; ; {
		select {
		case leaked := <-done:
			return leaked, ""
		case <-watchdog.C:
		}
		if now := progress(); now != seen {
			seen, still = now, 0
		} else if still++; still == 2 {
			return false, blockers()
		}
	}
}

// blockers describes the first goroutine that keeps a bubble's clock from moving.
func blockers() string {
	dump := make([]byte, 8<<20)
	dump = dump[:runtime.Stack(dump, true)]
	for stack := range strings.SplitSeq(string(dump), "\n\n") {
		headline, frames, _ := strings.Cut(stack, "\n")
		if !strings.Contains(headline, "synctest bubble") || strings.Contains(headline, "(durable)") ||
			strings.Contains(headline, "running") {
			continue
		}
		_, state, _ := strings.Cut(headline, "[")
		state, _, _ = strings.Cut(state, ",")
		return state + " in " + firstForeignFrame(frames)
	}
	return "a loop that never waits"
}

// firstForeignFrame names the innermost function outside the standard library, and its line.
func firstForeignFrame(frames string) string {
	lines := strings.Split(frames, "\n")
	for i := 0; i+1 < len(lines); i += 2 {
		function := strings.TrimPrefix(lines[i], "created by ")
		root, _, nested := strings.Cut(function, "/")
		if nested && strings.Contains(root, ".") || strings.HasPrefix(function, "main.") {
			place, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +")
			if end := strings.LastIndexByte(function, '('); end > 0 {
				function = function[:end]
			}
			return function + " at " + place
		}
	}
	return lines[0]
}
