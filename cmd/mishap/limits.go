package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
)

// A tape may be a stranger's, so these bound what it can ask of a replay.
const (
	maxTapeWait  = time.Hour // its wall, and the sum of its delays
	maxTapeBytes = 256 << 20
	maxTapeDrill = 3 * time.Hour
	maxTapeTasks = 200_000
	maxTapeRate  = 20 // in real time
	// manyFirings is taken for a fault that lasts.
	manyFirings = 200
)

// afford refuses what a tape asks too much of, unless the user has allowed it.
func afford(cmd *cobra.Command, path, excess string) error {
	if allowed, _ := cmd.Flags().GetBool("unbounded"); allowed || excess == "" { // replay defines it
		return nil
	}
	return fmt.Errorf("%s asks for %s; if you trust it, add --unbounded", path, excess)
}

func excessOfWall(wall, own time.Duration) string {
	if wall < 0 || wall > max(own, maxTapeWait) {
		return fmt.Sprintf("a wall of %v", wall)
	}
	return ""
}

// excessOfFaults takes every fault to last if lasting is set, as in a drill.
func excessOfFaults(rules []fault.Rule, lasting bool) string {
	var seconds, bytes float64
	for _, rule := range rules {
		params, firings := fault.Find(rule.Fault).Place(rule).Params, max(float64(rule.Times), 1)
		if lasting || rule.Times == fault.Forever || rule.For > 0 || rule.Every > 0 {
			firings = max(firings, manyFirings)
		}
		seconds, bytes = seconds+params.Delay.Seconds(), bytes+float64(params.Size)*firings
	}
	switch {
	case seconds > maxTapeWait.Seconds():
		return fmt.Sprintf("delays of more than %v", maxTapeWait)
	case bytes > maxTapeBytes:
		return fmt.Sprintf("results of more than %d MB", maxTapeBytes>>20)
	}
	return ""
}

func excessOfDrill(d *scenarios.Drill, virtual bool) (excess string) {
	var tasks, fastest float64
	for _, phase := range d.Phases {
		rate := cmp.Or(phase.Rate, d.Rate)
		tasks, fastest = tasks+rate*phase.For.Seconds(), max(fastest, rate)
		excess = cmp.Or(excess, excessOfFaults(phase.Faults, true))
	}
	switch {
	case d.Length()+d.Converge > maxTapeDrill:
		return fmt.Sprintf("a drill of %v", d.Length()+d.Converge)
	case tasks > maxTapeTasks:
		return fmt.Sprintf("%.0f tasks", tasks)
	case fastest > maxTapeRate && !virtual:
		return fmt.Sprintf("%g tasks a second", fastest)
	}
	return excess
}
