package process

import (
	"context"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A baseline is given up once it has done nothing new for this long, plus so many times the recording's longest pause.
const (
	minHangLimit = 5 * time.Second
	pauseFactor  = 3
)

// hangLimitFor goes by the recorded agent's own pauses, not by the time in which it waited for a reply.
func hangLimitFor(recorded []event.Event) time.Duration {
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
	return minHangLimit + pauseFactor*min(longest, time.Hour)
}

// watchProgress puts the wall off by the time that the agent waits for a core. It also stops
// a baseline that hangs, long before the wall would. A new call, file or process is progress.
func (s *start) watchProgress(running context.Context) {
	const every = time.Second
	starved := map[int]time.Duration{} // by process, in all
	var idle time.Duration
	var lastProgress int64
	for s.hangLimit == 0 || idle < s.hangLimit {
		select {
		case <-running.Done():
			return
		case <-time.After(every):
		}
		var worst time.Duration
		for _, p := range s.process.Processes() {
			total := p.Starved()
			worst = max(worst, total-starved[p.ID])
			starved[p.ID] = total
		}
		if worst > every/10 {
			s.Excuse(time.Duration(float64(worst) * max(s.Warp, 1)))
		}
		if !s.watched {
			continue
		}
		idle += max(every-worst, 0)
		if progress := s.watcher.progress.Load() + int64(len(starved)); progress != lastProgress {
			idle = 0
			lastProgress = progress
		}
	}
	s.Expire()
}
