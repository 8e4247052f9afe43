package project

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
)

// A tape may be a stranger's, so these bound what it can ask of a replay.
const (
	maxTapeWait  = time.Hour // its wall, and the sum of its delays
	maxTapeBytes = 256 << 20
	maxTapeDrill = 3 * time.Hour
	maxTapeTasks = 200_000
	maxTapeRate  = 50 // in real time
	// manyFirings is taken for a fault that lasts.
	manyFirings = 200
)

// Limits bound a replay. The zero value is for a command, with the tape's own wall.
type Limits struct {
	// Wall is that of mishap.yaml, which a tape may ask for as well. With WallGiven, the tape's is not used.
	Wall      time.Duration
	WallGiven bool
	// Virtual means that the tape is played in virtual time, where a high rate costs nothing.
	Virtual bool
}

// Excess says what a tape asks too much of, if anything. A scenario or drill that does not parse is refused elsewhere.
func (l Limits) Excess(header *tape.Header) string {
	if wall := header.Wall; !l.WallGiven && (wall < 0 || wall > max(l.Wall, maxTapeWait)) {
		return fmt.Sprintf("a wall of %v", wall)
	}
	if drill, err := scenarios.ParseDrill("", header.Drill); err == nil {
		return excessOfDrill(drill, l.Virtual)
	}
	if scenario, err := scenarios.Parse("", header.Scenario); err == nil {
		return excessOfFaults(scenario.Faults, false)
	}
	return ""
}

// Refuses reports whether a tape that this command wrote is past what a replay takes unasked.
func (l Limits) Refuses(path string) bool {
	reader, err := tape.Open(path)
	if err != nil {
		return false
	}
	defer reader.Close()
	return reader.Header().Wall > maxTapeWait || l.Excess(reader.Header()) != ""
}

// excessOfFaults takes every fault to last if lasting is set, as in a drill.
func excessOfFaults(rules []fault.Rule, lasting bool) string {
	var seconds, bytes float64
	for _, rule := range rules {
		params, firings := fault.Find(rule.Fault).Place(rule).Params, max(float64(rule.Times), 1)
		if lasting || rule.Times == fault.Forever || rule.For > 0 || rule.Every > 0 {
			firings = max(firings, manyFirings)
		}
		seconds = seconds + params.Delay.Seconds()
		bytes = bytes + float64(params.Size)*firings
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
		tasks = tasks + rate*phase.For.Seconds()
		fastest = max(fastest, rate)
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
