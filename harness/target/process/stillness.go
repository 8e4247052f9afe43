package process

import (
	"slices"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

const (
	// noticeTime is how long a service must be still, to be taken to have done all that a caller's move makes it do.
	noticeTime = time.Second
	// longestLook is the most real time that one look at an idle service speaks for.
	longestLook = 100 * time.Millisecond
	// maxBusyTime is the real time after which a service that makes no call counts as still, however busy it is.
	maxBusyTime = 30 * time.Second
)

// stillness returns a test, to be made often, of whether a start has had nothing to do for a while since the last call
// began or ended. Skipped time counts in full. Time in which it was at work, or waiting for a core, does not count.
func (t *serviceTarget) stillness(i *instance, while time.Duration) func() bool {
	clock := t.Run.Proxy.Clock
	var idle, busy time.Duration
	beats, at, really := t.activity.beats.Load(), clock.Now(), time.Now()
	return func() bool {
		passed, reallyPassed := clock.Now()-at, time.Since(really)
		at, really = at+passed, really.Add(reallyPassed)
		idle += max(passed-reallyPassed, 0)
		if !isClosed(i.ended) && slices.ContainsFunc(i.process.Processes(), reaper.Process.Working) {
			busy += reallyPassed
		} else {
			idle += min(reallyPassed, longestLook)
		}
		if now := t.activity.beats.Load(); now != beats {
			beats, idle, busy = now, 0, 0
		}
		return idle >= while || busy > maxBusyTime
	}
}
