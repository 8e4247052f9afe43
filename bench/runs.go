package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	bareRuns  = 4000
	bareCalls = 10
)

func judgedRuns() {
	const explored = 2000
	judgedVerb([]string{"sweep"}, func(s *harness.Suite) (*reports.Result, error) {
		return s.Sweep(context.Background(), harness.SweepOptions{Depth: 1})
	})
	judgedVerb([]string{"explore", "--runs", strconv.Itoa(explored)}, func(s *harness.Suite) (*reports.Result, error) {
		return s.Explore(context.Background(), harness.ExploreOptions{Seed: 1, Runs: explored})
	})
}

// judgedVerb times a verb on the reference runtime. The same work, untimed, tells how many calls it makes.
func judgedVerb(verb []string, same func(*harness.Suite) (*reports.Result, error)) {
	var counter callCounter
	runs := must(same(&harness.Suite{
		CaseSet: must(reference.Target(reference.Options{})),
		Invariants: []invariants.Invariant{{Name: "calls", New: func(*invariants.Run) invariants.Checker {
			return &counter
		}}},
	})).Runs
	on := func(cores string) func() float64 {
		return func() float64 {
			c := runWith([]string{"GOMAXPROCS=" + cores}, []int{0},
				append([]string{mishap, "--json"}, append(verb, "--reference")...)...)
			if c.runs() != runs {
				log.Panicf("%s made %d runs, and %d when its calls were counted; build the binary again", verb[0], c.runs(), runs)
			}
			return c.wall
		}
	}
	seconds := interleave(3, on("2"), on("1"), func() float64 {
		return runWith([]string{"GOMAXPROCS=2"}, []int{0}, self, "--bare").wall
	})
	two, one := seconds[0], seconds[1]
	ours, bare := float64(counter.Load())/two, bareRuns*bareCalls/seconds[2]
	printGoal("Judged runs, `"+verb[0]+"`", fmt.Sprintf("%.0f calls/s, in %.0f runs/s", ours, float64(runs)/two),
		fmt.Sprintf("bare loop, %.0f calls/s", bare), ours/bare, "≥ 0.33", ours/bare >= 1.0/3)
	printGoal("Two cores, `"+verb[0]+"`", duration(two), "one core, "+duration(one), one/two, "≥ 1.7", one/two >= 1.7)
}

type callCounter struct{ atomic.Int64 }

func (c *callCounter) Observe(e *event.Event) {
	if e.Kind == event.KindRequest {
		c.Add(1)
	}
}

func (*callCounter) End() {}

// bareLoop runs bubbles on every core, with nothing of mishap's in them.
func bareLoop([]string) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for next.Add(1) <= bareRuns {
				synctest.Test(new(testing.T), func(*testing.T) { bareRun() })
			}
		})
	}
	workers.Wait()
}

// bareRun makes ten calls with a timeout each. Both sides encode and decode 1 KB of JSON.
func bareRun() {
	type payload struct {
		Model    string    `json:"model"`
		Messages []message `json:"messages"`
	}
	client := &http.Client{Timeout: time.Minute, Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
		var received payload
		check(json.NewDecoder(r.Body).Decode(&received))
		time.Sleep(time.Millisecond)
		w.Header().Set("Content-Type", "application/json")
		check(json.NewEncoder(w).Encode(&received))
	})}
	for n := range bareCalls {
		sent := payload{"gpt-4o-mini", []message{{Role: "user", Content: prose(n, 950)}}}
		response, err := client.Post(nowhere+modelPath, "application/json", bytes.NewReader(must(json.Marshal(&sent))))
		check(err)
		check(json.NewDecoder(response.Body).Decode(new(payload)))
		check(response.Body.Close())
	}
}
