package result

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Merge joins the finished shards of one job into the result that one machine
// would have given; its elapsed time is the slowest shard's. If shards are
// missing, the verdict is inconclusive at best.
func Merge(shards []*Result) (*Result, error) {
	if len(shards) == 0 {
		return nil, errors.New("no results to merge: name the folders that hold result.json")
	}
	missing, err := missingShards(shards)
	if err != nil {
		return nil, err
	}
	first := shards[0]
	merged := &Result{Verb: first.Verb, Target: first.Target, Job: first.Job, Play: first.Play, Missing: missing}
	if len(missing) > 0 {
		merged.Shard.Of = first.Shard.Of
	}
	var elapsed int64
	for _, shard := range shards {
		merged.absorb(shard)
		elapsed = max(elapsed, shard.ElapsedMS)
	}
	merged.Finish(first.Accept, time.Duration(elapsed)*time.Millisecond)
	return merged, nil
}

func (r *Result) absorb(shard *Result) {
	r.Runs += shard.Runs
	r.Violating += shard.Violating
	r.Interrupted = r.Interrupted || shard.Interrupted
	for _, coverage := range shard.Invariants {
		r.foldCoverage(coverage)
	}
	for _, mechanism := range shard.Mechanisms {
		r.foldMechanism(mechanism)
	}
	r.foldRecovery(shard.Slowest)
	for _, giveUp := range shard.GaveUp {
		r.foldGiveUp(giveUp)
	}
	for _, finding := range shard.AllFindings() {
		r.foldFinding(finding)
	}
	for _, doubt := range shard.AllDoubts() {
		r.foldDoubt(doubt)
	}
	for _, cell := range shard.Cells {
		r.foldCell(cell)
	}
	for _, step := range shard.Map.Steps {
		r.AddStep(step)
	}
	for _, square := range shard.Map.Squares {
		r.foldSquare(square)
	}
	r.Skipped = append(r.Skipped, shard.Skipped...)
	r.Notes = append(r.Notes, shard.Notes...)
	r.Reached = append(r.Reached, shard.Reached...)
	r.Unreached = append(r.Unreached, shard.Unreached...)
	r.Tasks, r.TaskCount = append(r.Tasks, shard.Tasks...), r.TaskCount+shard.TaskCount
	r.Incidents = append(r.Incidents, shard.Incidents...)
	r.Drills = append(r.Drills, shard.Drills...)
}

// missingShards also checks that the results are distinct parts of one job.
func missingShards(shards []*Result) (missing []int, err error) {
	first, of := shards[0], max(1, shards[0].Shard.Of)
	name := func(i int) string { return cmp.Or(shards[i].Folder, fmt.Sprint("result ", i+1)) }
	holder := map[int]int{}
	for i, shard := range shards {
		switch {
		case shard.Verb != first.Verb || shard.Job != first.Job || !slices.Equal(shard.Accept, first.Accept):
			return nil, fmt.Errorf("%s (%s) and %s (%s) are results of different jobs: "+
				"merge only shards of one command, run with the same tapes and configuration",
				name(0), first.Verb, name(i), shard.Verb)
		case max(1, shard.Shard.Of) != of:
			return nil, fmt.Errorf("%s is from a job split %d ways and %s from one split %d ways: "+
				"give every shard the same n in --shard i/n",
				name(0), of, name(i), max(1, shard.Shard.Of))
		}
		for _, index := range shard.holds() {
			if other, twice := holder[index]; twice {
				return nil, fmt.Errorf("%s and %s both hold shard %d/%d: leave one of them out", name(other), name(i),
					index, of)
			}
			holder[index] = i
		}
	}
	for index := 1; index <= of; index++ {
		if _, ok := holder[index]; !ok {
			missing = append(missing, index)
		}
	}
	return missing, nil
}

// holds lists the shards whose runs are in the result.
func (r *Result) holds() (indexes []int) {
	if r.Shard.Index > 0 {
		return []int{r.Shard.Index}
	}
	for index := 1; index <= max(1, r.Shard.Of); index++ {
		if _, missing := slices.BinarySearch(r.Missing, index); !missing {
			indexes = append(indexes, index)
		}
	}
	return indexes
}
