// Package search decides which runs to make, sums them up in a result, and
// confirms and shrinks each finding. A [Suite] does so for every kind of target alike.
package search

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/harness/output"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/reports/result"
)

// A Suite is a target and the way to test it.
type Suite struct {
	runner.CaseSet
	// Out receives tapes and reports. With none, nothing is written.
	Out *output.Folder
	// Wall overrides each case's own.
	Wall time.Duration
	// Parallel overrides how many runs overlap.
	Parallel int
	Shard    reports.Shard
	Accept   []reports.Accept
	// FirstPlace keeps each scenario to the first place that it fits.
	FirstPlace bool
	// Invariants and Faults add to the built-in ones.
	Invariants []invariants.Invariant
	Faults     []*fault.Fault

	// Watcher, if set, follows the work as it happens.
	Watcher Watcher
	// Repro, if set, gives the shell line that plays a tape of a case again.
	Repro func(c *runner.Case, tape string) string
	// Play is the result's shell line for any one scenario.
	Play string
}

// A Watcher is told of progress, one call at a time.
type Watcher interface {
	Progress(done, total int)
	Found(*reports.Finding)
}

func (s *Suite) wall(c *runner.Case) time.Duration {
	return cmp.Or(s.Wall, c.Header.Wall)
}

func (s *Suite) workers() int {
	workers := runtime.GOMAXPROCS(0)
	if len(s.Cases) > 0 {
		workers = cmp.Or(s.Cases[0].Budget.Parallel, workers)
	}
	return cmp.Or(s.Parallel, workers)
}

// mine reports whether this shard has the i-th piece of a job.
func (s *Suite) mine(i int) bool { return s.Shard.Of == 0 || i%s.Shard.Of == s.Shard.Index-1 }

// newResult starts a result. Shards of one job must describe their work alike.
func (s *Suite) newResult(verb string, work ...any) *reports.Result {
	var mechanisms []string
	for _, c := range s.Cases {
		mechanisms = append(mechanisms, c.Header.Rules.Mechanisms...)
		work = append(work, c.Name, len(c.Header.Recording), s.wall(&c))
	}
	slices.Sort(mechanisms)
	summary := result.New(verb, s.Name, append(invariants.All(), s.Invariants...), slices.Compact(mechanisms))
	sum := sha256.Sum256(fmt.Appendln(nil, verb, s.Name, work))
	summary.Job = hex.EncodeToString(sum[:6])
	summary.Shard = s.Shard
	summary.Play = s.Play
	summary.Notes = append(summary.Notes, s.Notes...)
	return summary
}
