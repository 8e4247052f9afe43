package search

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

const (
	// explorerCount is fixed, so that a seed's result does not depend on cores or shards.
	explorerCount = 24

	// With no bound given, the search goes in rounds, until one has a finding or these runs are made.
	virtualRuns, virtualRound = 24_000, 8
	processRuns, processRound = 240, 2
)

// ExploreOptions bound a search.
type ExploreOptions struct {
	Seed uint64
	// Runs and For each end the search. With neither, it ends soon after its first finding.
	Runs int
	For  time.Duration
}

// Explore draws fault sequences, favouring those that reach new states. Each
// finding is shrunk and saved beside its tape as a numbered scenario.
func (s *Suite) Explore(ctx context.Context, o ExploreOptions) (*reports.Result, error) {
	j := s.newJob("explore", o)
	j.number = j.saveFound
	var cases []fittedCase
	for index := range s.Cases {
		c := &s.Cases[index]
		subject, _, err := j.baseline(ctx, c, orderOf(0, index, 0))
		if err != nil {
			return j.stopped(ctx, err)
		}
		if subject != nil {
			cases = append(cases, fittedCase{c, subject})
		}
	}
	if len(cases) == 0 {
		return j.finish(ctx)
	}

	runs, round := o.Runs, 0
	if o.Runs == 0 && o.For == 0 {
		if runs, round = processRuns, processRound; cases[0].Header.VirtualClock {
			runs, round = virtualRuns, virtualRound
		}
		if s.Shard.Of > 1 {
			round = 0 // shards cannot tell each other to stop
		}
	}
	var explorers []*explorer
	for index := range explorerCount {
		if s.mine(index) {
			x := newExplorer(index, o.Seed, cases, runs)
			explorers = append(explorers, x)
			j.total += max(x.left, 0)
		}
	}
	err := j.search(ctx, explorers, round, o.For)
	j.reportReach(cases, explorers)
	if err != nil {
		return j.stopped(ctx, err)
	}
	if len(j.result.Violations) > 0 && s.Out != nil {
		j.result.Notes = append(j.result.Notes, "Each confirmed finding's scenario is saved beside its tape. "+
			"Move it into your scenarios folder to make it part of the gate.")
	}
	return j.finish(ctx)
}

// search has the explorers take turns. If round is set, it stops after the first round that has a finding.
func (j *job) search(ctx context.Context, explorers []*explorer, round int, limit time.Duration) error {
	const turn = 64 // runs that an explorer makes before another gets the worker
	over := func(x *explorer) bool { return x.left == 0 || limit > 0 && time.Since(j.began) > limit }
	size := round
	if round == 0 {
		// Turns share out a time limit. They leave cores idle, for minutes if a process waits.
		if size = turn; limit == 0 || !j.Cases[0].Header.VirtualClock {
			size = 1 << 30
		}
	}
	for len(explorers) > 0 && (round == 0 || len(j.result.Violations) == 0) {
		err := inParallel(ctx, j.workers(), explorers, func(ctx context.Context, x *explorer) ([]*explorer, error) {
			for made := 0; made < size && !over(x); made++ {
				p, err := j.playFast(ctx, x.next())
				if err != nil {
					return nil, err
				}
				x.learn(p)
				j.advance(0)
				if err := j.take(p); err != nil {
					return nil, err
				}
			}
			return nil, nil
		})
		if err != nil {
			return err
		}
		explorers = slices.DeleteFunc(slices.Clone(explorers), over)
	}
	return nil
}

func (j *job) reportReach(cases []fittedCase, explorers []*explorer) {
	reached := map[string]bool{}
	for _, x := range explorers {
		maps.Copy(reached, x.reached)
	}
	j.result.Reached = slices.Sorted(maps.Keys(reached))
	for _, f := range cases {
		possible := slices.Clone(f.Header.Rules.Mechanisms)
		for _, kind := range f.subject.Faults() {
			possible = append(possible, "fault "+kind.Name)
		}
		j.result.Unreached = append(j.result.Unreached, slices.DeleteFunc(possible, func(state string) bool {
			return reached[state]
		})...)
	}
	slices.Sort(j.result.Unreached)
	j.result.Unreached = slices.Compact(j.result.Unreached)
}

// saveFound numbers a scenario after its finding, so that every shard and every search agree.
func (j *job) saveFound(f *reports.Finding, s *scenarios.Scenario) error {
	const first, span = 100_000, 900_000
	s.ID = fmt.Sprintf("S%d", first+crc32.ChecksumIEEE([]byte(f.ID))%span)
	s.Title = scenarios.Describe(s.Faults)
	if j.Out == nil {
		return nil
	}
	text, err := yamlfile.Encode(s)
	if err != nil {
		return err
	}
	path, err := j.Out.NewFile(s.ID, ".yaml")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
