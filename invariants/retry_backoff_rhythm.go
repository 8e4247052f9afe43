package invariants

import (
	"fmt"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

const (
	// So many tasks must have made a retry before its timing is judged, and no more than mostBeats are kept.
	leastBeats, mostBeats = 20, 200
	// shortestBeat is the least pause in which jitter could be told from a clock's noise.
	shortestBeat = 100 * time.Millisecond
	// realNoise is how much equal pauses differ on a real clock that is not held up.
	realNoise = 5 * time.Millisecond
)

// A rhythm holds the pauses that a drill's tasks made before their first few retries of a call.
type rhythm struct {
	retries [3]beats
	label   string
	client  string
}

type beats struct {
	pauses []time.Duration
	calls  []int
	tasks  []string
}

func (r *rhythm) add(c *Call, pause time.Duration) {
	if c.Attempt-2 >= len(r.retries) {
		return
	}
	r.label, r.client = c.Label(), c.Client()
	if b := &r.retries[c.Attempt-2]; len(b.tasks) < mostBeats && !slices.Contains(b.tasks, c.Task.Name) {
		b.pauses, b.calls, b.tasks = append(b.pauses, pause), append(b.calls, c.N), append(b.tasks, c.Task.Name)
	}
}

// judge finds the tasks in step if, before each retry that can be judged, nine in ten paused alike.
// Jitter in any one retry is enough to part them.
func (r *rhythm) judge(virtual bool) (v Violation, inStep bool) {
	noise := realNoise
	if virtual {
		noise = history.VirtualTransit
	}
	for _, b := range slices.Backward(r.retries[:]) {
		if len(b.pauses) < leastBeats {
			continue
		}
		usual := slices.Sorted(slices.Values(b.pauses))[len(b.pauses)/2]
		if usual < shortestBeat {
			continue
		}
		var alike []int
		for i, pause := range b.pauses {
			if (pause - usual).Abs() <= usual/200+noise/2 {
				alike = append(alike, b.calls[i])
			}
		}
		if 10*len(alike) < 9*len(b.pauses) {
			return Violation{}, false
		}
		v, inStep = Violation{
			Subject: r.client, Code: event.CodeRetriesInStep, Cause: "in-step",
			Message: fmt.Sprintf("%d of %d tasks paused for the same %v before they sent %s again",
				len(alike), len(b.pauses), About(usual), r.label),
			Fix:    "Make each pause random. Otherwise the tasks that failed together come back together.",
			Events: alike[:3],
		}, true
	}
	return v, inStep
}
