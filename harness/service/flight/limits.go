package flight

import (
	"cmp"
	"fmt"
	"time"

	"github.com/docker/go-units"
)

// The defaults of [Limits].
const (
	defaultBudget  = units.GB
	defaultTapeAge = time.Hour
	defaultQuiet   = time.Minute

	largestDefaultTape = 16 * units.MB
	smallestBudget     = 256 * units.KB
)

const (
	// A tape that takes no new task stays open for those that it has, until it is overgrowth times its size.
	overgrowth   = 2
	maxOpenTapes = 3
	// tapesInFlux is the room, in tapes, of the open ones and of the copy that is made in scrubbing one.
	tapesInFlux = (maxOpenTapes + 1) * overgrowth
)

// Limits say how much a recorder keeps. Sizes are in bytes, and zero is the default.
type Limits struct {
	// Budget is the room for tapes, and Keep the room beyond it for tasks that broke an invariant.
	Budget, Keep int64
	// A tape takes new tasks until it has this size or this age.
	TapeSize int64
	TapeAge  time.Duration
	// Quiet is how long a task makes no call before it is settled.
	Quiet time.Duration
}

// Complete fills in the defaults, and refuses limits that cannot be kept.
func (l *Limits) Complete() error {
	l.Budget = cmp.Or(l.Budget, defaultBudget)
	l.Keep = cmp.Or(l.Keep, l.Budget/4)
	l.TapeSize = cmp.Or(l.TapeSize, min(largestDefaultTape, l.Budget/(2*tapesInFlux)))
	l.TapeAge, l.Quiet = cmp.Or(l.TapeAge, defaultTapeAge), cmp.Or(l.Quiet, defaultQuiet)
	switch {
	case l.Budget < smallestBudget:
		return fmt.Errorf("--budget is %s; give it at least %s", inWords(l.Budget), inWords(smallestBudget))
	case l.TapeSize > l.Budget/tapesInFlux:
		return fmt.Errorf("a budget of %s must hold %d tapes; raise --budget, or lower --tape-size to %s",
			inWords(l.Budget), tapesInFlux, inWords(l.Budget/tapesInFlux))
	}
	return nil
}

func inWords(size int64) string { return units.HumanSize(float64(size)) }
