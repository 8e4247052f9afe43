package process

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A baseline is given up once it has done nothing new for this long, plus so many times the recording's longest pause.
const (
	leastPatience = 5 * time.Second
	pauseFactor   = 3
)

// patienceFor leaves out the time in which the recorded agent waited for an answer.
func patienceFor(recorded []event.Event) time.Duration {
	var longest, since time.Duration
	for i := range recorded {
		e := &recorded[i]
		if e.Request != nil || e.Exit != nil {
			longest = max(longest, e.At-since)
		}
		if e.Request != nil || e.Reply != nil || e.Launch != nil {
			since = e.At
		}
	}
	return leastPatience + pauseFactor*min(longest, time.Hour)
}

// watchForHang stops a baseline long before the wall would. A new call, file
// or process is progress, and waiting for a core is not the agent's doing.
func (s *start) watchForHang(ended <-chan struct{}) {
	const every = 500 * time.Millisecond
	var idle time.Duration
	var last int64
	starved := starvation{}
	for idle < s.patience {
		select {
		case <-ended:
			return
		case <-time.After(every):
		}
		processes := s.process.Processes()
		idle += max(every-starved.since(processes), 0)
		if now := s.watcher.progress.Load() + int64(len(starved)); now != last {
			idle, last = 0, now
		}
	}
	s.Expire()
}
