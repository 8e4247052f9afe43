package result

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mishap-dev/mishap/reports/internal/format"
)

// A tally gathers one set of figures.
type tally struct {
	Figures
	comeback
	// latencies counts by the logarithm of microseconds, to the base growth.
	latencies map[int]int
	timed     int
	slowest   time.Duration
}

const growth = 1.02

func (t *tally) time(d time.Duration) {
	if t.latencies == nil {
		t.latencies = map[int]int{}
	}
	t.latencies[int(math.Ceil(math.Log(float64(max(1, d.Microseconds())))/math.Log(growth)))]++
	t.timed++
	t.slowest = max(t.slowest, d)
}

func (t *tally) percentile(p float64) float64 {
	slowest, left := float64(t.slowest.Microseconds()), int(math.Ceil(p*float64(t.timed)))
	for _, bucket := range slices.Sorted(maps.Keys(t.latencies)) {
		if left -= t.latencies[bucket]; left <= 0 {
			return math.Round(min(slowest, math.Pow(growth, float64(bucket)))) / 1000
		}
	}
	return 0
}

func (t *tally) end() Figures {
	t.Amplification = format.Ratio(t.Calls, t.Calls-t.Retries)
	t.Latency = Latency{t.percentile(.5), t.percentile(.95), t.percentile(.99), t.percentile(1)}
	return t.Figures
}

// tallies holds a tally for each name. Names can hold ids, so past a limit
// they share one.
type tallies map[string]*tally

const maxTallies = 200

func (ts tallies) of(name string) *tally {
	if ts[name] == nil && len(ts) >= maxTallies {
		name = "(others)"
	}
	if ts[name] == nil {
		ts[name] = &tally{Figures: Figures{Name: name}}
	}
	return ts[name]
}

func (ts tallies) end() (all []Figures) {
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		if name != "" {
			all = append(all, ts[name].end())
		}
	}
	return all
}

// A sampler keeps a bounded series: when it is full, it halves its resolution.
type sampler struct {
	step    time.Duration
	samples []Sample
}

const (
	firstStep  = 125 * time.Millisecond
	maxSamples = 240
)

// advance returns the sample for now. Any new ones start at the given levels.
func (s *sampler) advance(now time.Duration, levels Sample) *Sample {
	s.step = max(s.step, firstStep)
	for int(now/s.step) >= len(s.samples) {
		if len(s.samples) == maxSamples {
			s.halve()
		} else {
			s.samples = append(s.samples, levels)
		}
	}
	return &s.samples[len(s.samples)-1]
}

// at returns the sample of a moment that has passed.
func (s *sampler) at(moment time.Duration) *Sample { return &s.samples[max(0, moment/s.step)] }

func (s *sampler) halve() {
	for i := range maxSamples / 2 {
		a, b := s.samples[2*i], s.samples[2*i+1]
		s.samples[i] = Sample{
			Backlog: max(a.Backlog, b.Backlog), Dangling: max(a.Dangling, b.Dangling),
			SlowestMS: max(a.SlowestMS, b.SlowestMS),
			Arrived:   a.Arrived + b.Arrived, Succeeded: a.Succeeded + b.Succeeded, Failed: a.Failed + b.Failed,
			Calls: a.Calls + b.Calls, FailedCalls: a.FailedCalls + b.FailedCalls,
			Retries: a.Retries + b.Retries, Openings: a.Openings + b.Openings,
		}
	}
	s.samples = s.samples[:maxSamples/2]
	s.step *= 2
}
