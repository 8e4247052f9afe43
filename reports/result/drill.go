package result

import (
	"fmt"

	"github.com/mishap-dev/mishap/reports/internal/format"
)

// A Drill is what one drill measured. Times are on the agent's clock.
type Drill struct {
	Name  string `json:"name"`
	Title string `json:"title,omitempty"`
	// The harness sets Tape if it keeps one, Scale if it changed the length
	// of the phases, and Examples to those of the drill's run.
	Tape     string    `json:"tape,omitempty"`
	Scale    float64   `json:"scale,omitempty"`
	Examples []Example `json:"examples"`

	DurationMS int64   `json:"duration_ms"`
	Phases     []Phase `json:"phases"`
	Healed     bool    `json:"healed"`
	HealedMS   int64   `json:"healed_ms"`
	// Voided means that it was interrupted, or could not be judged to its end.
	Voided bool `json:"voided,omitempty"`
	// Converged means that every task that had arrived by the healing has
	// ended and left nothing dangling, that the backlog is no higher than
	// before the first fault, and that new tasks succeed. ConvergeMS is how long that took.
	Converged   bool      `json:"converged"`
	ConvergeMS  int64     `json:"converge_ms"`
	PeakBacklog int       `json:"peak_backlog"`
	Total       Figures   `json:"total"`
	Tenants     []Figures `json:"tenants"`
	Tools       []Figures `json:"tools"`
	Series      Series    `json:"series"`
}

// A Phase lasts until the next one begins.
type Phase struct {
	Name   string `json:"name"`
	FromMS int64  `json:"from_ms"`
	// Faults counts the faults that fired in it.
	Faults int `json:"faults"`
}

// Faulty reports whether the phase is one of trouble, which may be only a flood of tasks.
func (p Phase) Faulty() bool { return p.Name == "fault" || p.Faults > 0 }

// Figures describe a whole drill, one tenant's tasks, or the calls to one tool or model.
type Figures struct {
	Name      string `json:"name,omitempty"`
	Tasks     int    `json:"tasks"`
	Succeeded int    `json:"succeeded"`
	// Unfinished tasks had not ended when the drill did.
	Unfinished  int `json:"unfinished"`
	Calls       int `json:"calls"`
	ToolCalls   int `json:"tool_calls"`
	FailedCalls int `json:"failed_calls"`
	// Retries repeat a call of the same task that failed. Amplification is
	// calls per first attempt.
	Retries       int     `json:"retries"`
	Amplification float64 `json:"retry_amplification"`
	// Dangling effects belong to a task that failed, and were neither undone
	// nor handed over when the drill ended.
	Dangling        int `json:"dangling_effects"`
	BreakerOpenings int `json:"breaker_openings"`
	// Compensations counts undos, however many attempts each took, and
	// Compensated those that succeeded.
	Compensations int `json:"compensations"`
	Compensated   int `json:"compensated"`
	// Steps counts the model's answers, and NoProgress those that ask for
	// exactly what an earlier one of the task did.
	Steps           int `json:"steps"`
	NoProgress      int `json:"no_progress"`
	KeyConflicts    int `json:"key_conflicts"`
	BudgetExhausted int `json:"budget_exhausted"`
	// Latency is of tasks, from arrival to end; for a tool, of calls.
	Latency Latency `json:"latency"`
	// Convergence is set for a tenant, and for a tool that was called after the healing or has a dangling effect.
	Convergence *Convergence `json:"convergence,omitempty"`
}

// Latency gives percentiles to within 2%.
type Latency struct {
	P50 float64 `json:"p50_ms"`
	P95 float64 `json:"p95_ms"`
	P99 float64 `json:"p99_ms"`
	Max float64 `json:"max_ms"`
}

// A Series has one sample for each StepMS of the drill.
type Series struct {
	StepMS  int64    `json:"step_ms"`
	Samples []Sample `json:"samples"`
}

// A Sample holds the peak backlog, dangling effects and task latency of an
// interval, and counts the rest.
type Sample struct {
	Backlog     int   `json:"backlog"`
	Dangling    int   `json:"dangling"`
	SlowestMS   int64 `json:"slowest_ms"`
	Arrived     int   `json:"arrived"`
	Succeeded   int   `json:"succeeded"`
	Failed      int   `json:"failed"`
	Calls       int   `json:"calls"`
	FailedCalls int   `json:"failed_calls"`
	Retries     int   `json:"retries"`
	Openings    int   `json:"breaker_openings"`
}

// A Line is a named value, worded once for every format.
type Line struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Headlines lists the main figures.
func (d *Drill) Headlines() []Line {
	converge, t := format.SpanMS(d.ConvergeMS), &d.Total
	switch {
	case d.Voided:
		converge = "unknown"
	case !d.Healed:
		converge = "not healed"
	case !d.Converged:
		converge = "never"
	}
	return []Line{
		{"time to converge", converge},
		{"peak backlog", format.Number(d.PeakBacklog)},
		{"dangling effects", format.Number(t.Dangling)},
		{"tasks succeeded", share(t.Succeeded, t.Tasks)},
		{"retry amplification", fmt.Sprintf("%.2f×", t.Amplification)},
		{"tool calls per task", fmt.Sprintf("%.1f", format.Ratio(t.ToolCalls, t.Tasks))},
		{"breaker openings", format.Number(t.BreakerOpenings)},
		{"compensation success", share(t.Compensated, t.Compensations)},
		{"no-progress ratio", format.Percent(format.Ratio(t.NoProgress, t.Steps))},
		{"key conflicts", format.Number(t.KeyConflicts)},
		{"budgets exhausted", format.Number(t.BudgetExhausted)},
		{"task latency, p99", format.SpanMS(int64(t.Latency.P99))},
	}
}

func share(part, whole int) string {
	if whole == 0 {
		return "none"
	}
	return format.Number(part) + " of " + format.Number(whole)
}
