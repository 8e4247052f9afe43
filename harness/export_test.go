package harness

import (
	"testing"
	"time"
)

// SetStuckAfter shortens the watchdog for one test.
func SetStuckAfter(t *testing.T, d time.Duration) {
	usual := stuckAfter
	stuckAfter = d
	t.Cleanup(func() { stuckAfter = usual })
}
