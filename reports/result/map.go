package result

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/invariants"
)

// A Map says where faults fired, and where else they could have.
type Map struct {
	Steps   []Step   `json:"steps"`
	Squares []Square `json:"squares"`
}

// A Step is a call or a point of a case's run with no fault.
type Step struct {
	Case string `json:"case,omitempty"`
	Name string `json:"name"`
	// Position is its place in that run, and Fits lists the faults that can strike there.
	Position int      `json:"position"`
	Fits     []string `json:"fits"`
}

// A Strike is a fault, and a step at which it fired.
type Strike struct {
	Fault string `json:"fault,omitempty"`
	Step  string `json:"step,omitempty"`
}

// A Square sums up the runs of one case that have the same strike among theirs.
// Runs in which nothing fired share the square with no fault and no step.
type Square struct {
	Case string `json:"case,omitempty"`
	Strike
	Runs  int   `json:"runs"`
	First int64 `json:"first"` // the lowest order
	// Examples has one for each finding and doubt that the runs show, and one for those that held.
	Examples []Example `json:"examples"`
}

// An Example is one run's own account of a finding or a doubt, or of its having held.
type Example struct {
	// Shows is the id of the finding or the doubt. It is empty if the run held.
	Shows    string `json:"shows,omitempty"`
	Order    int64  `json:"order"`
	Scenario string `json:"scenario"`
	Title    string `json:"title,omitempty"`
	Tape     string `json:"tape,omitempty"`
	// Message, Task and Events are those of the run's violation.
	Message string `json:"message,omitempty"`
	Task    string `json:"task,omitempty"`
	Events  []int  `json:"events,omitempty"`
	// Faults names those that fired in the run, and Strikes counts where they did.
	Faults  []string `json:"faults,omitempty"`
	Strikes int      `json:"strikes,omitempty"`
}

// AddStep notes a step of a case. Adding one again changes nothing.
func (r *Result) AddStep(s Step) {
	s.Fits = union(nil, s.Fits)
	if old := entry(&r.Map.Steps, &r.places.steps, s, func(s *Step) [2]string { return [2]string{s.Case, s.Name} }); old != nil {
		old.Position = min(old.Position, s.Position)
		old.Fits = union(old.Fits, s.Fits)
	}
}

// Examples lists what the run shows, in the order of the ids.
func (run *Run) Examples() (examples []Example) {
	example := Example{
		Order: run.Order, Scenario: run.Scenario, Title: run.Title, Tape: run.Tape, Strikes: len(run.Strikes),
	}
	for _, strike := range run.Strikes {
		example.Faults = union(example.Faults, []string{strike.Fault})
	}
	if len(run.Judgement.Violations) == 0 {
		if run.Judgement.Verdict != invariants.Held {
			example.Shows = doubtOf(run).ID
		}
		return []Example{example}
	}
	for _, f := range findingsOf(run) {
		example.Shows, example.Message, example.Task, example.Events = f.ID, f.Message, f.Task, f.Events
		examples = append(examples, example)
	}
	slices.SortFunc(examples, byShows)
	return examples
}

func byShows(a, b Example) int { return cmp.Compare(a.Shows, b.Shows) }

// mark counts a run in the square of each of its strikes.
func (r *Result) mark(run *Run) {
	strikes, examples := run.Strikes, run.Examples()
	if len(strikes) == 0 {
		strikes = []Strike{{}}
	}
	for _, strike := range strikes {
		r.foldSquare(Square{Case: run.Case, Strike: strike, Runs: 1, First: run.Order, Examples: examples})
	}
}

func (r *Result) foldSquare(s Square) {
	old := entry(&r.Map.Squares, &r.places.squares, s, func(s *Square) [3]string { return [3]string{s.Case, s.Step, s.Fault} })
	if old == nil {
		r.Map.Squares[len(r.Map.Squares)-1].Examples = slices.Clone(s.Examples)
		return
	}
	old.Runs += s.Runs
	old.First = min(old.First, s.First)
	for _, example := range s.Examples {
		if i, found := slices.BinarySearchFunc(old.Examples, example, byShows); !found {
			old.Examples = slices.Insert(old.Examples, i, example)
		} else if compareExamples(&example, &old.Examples[i]) < 0 {
			old.Examples[i] = example
		}
	}
}

// compareExamples puts first the run that says the most about one strike.
func compareExamples(a, b *Example) int {
	return cmp.Or(
		cmp.Compare(len(a.Faults), len(b.Faults)),
		falseFirst(a.Tape == "", b.Tape == ""),
		cmp.Compare(a.Strikes, b.Strikes),
		cmp.Compare(a.Order, b.Order),
	)
}

func (m *Map) sort() {
	slices.SortFunc(m.Steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Case, b.Case), cmp.Compare(a.Position, b.Position), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(m.Squares, func(a, b Square) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Case, b.Case), cmp.Compare(a.Step, b.Step),
			cmp.Compare(a.Fault, b.Fault))
	})
}

// MapOf makes what it can of a saved result that has cells and no map. A cell names only its worst
// run, so all that is known of its examples is what a finding says of that same run.
func MapOf(r *Result) (m Map) {
	findings := map[string]Finding{}
	for _, f := range r.AllFindings() {
		findings[f.ID] = f
	}
	for _, c := range r.Cells {
		shows := c.Shows
		if len(shows) == 0 {
			shows = []string{""}
		}
		square := Square{Case: c.Case, Strike: Strike{c.Fault, c.Step}, Runs: c.Runs, First: c.First}
		for _, id := range shows {
			e := Example{Shows: id, Order: c.Order, Scenario: c.Scenario}
			if f, known := findings[id]; known && f.Order == c.Order && len(f.Faults) == f.Unshrunk {
				e.Title, e.Tape, e.Message, e.Task, e.Events = f.Title, f.Tape, f.Message, f.Task, f.Events
			}
			square.Examples = append(square.Examples, e)
		}
		m.Squares = append(m.Squares, square)
	}
	return m
}
