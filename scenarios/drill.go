package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
)

// Limits on one drill, far above what a machine can play.
const (
	maxRate     = 10_000
	maxLength   = 7 * 24 * time.Hour
	maxPhases   = 1000
	leastFlap   = 10 * time.Millisecond
	ratePhrase  = "give the tasks that arrive each second, above 0 and up to 10000"
	phasePhrase = "list the phases, such as `- {name: fault, for: 10m, faults: [{fault: outage, on: write}]}`"
)

// A Drill is a steady flow of tasks, a long fault, and the time allowed to recover from it.
type Drill struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Title   string `json:"title"`
	Arrivals
	Phases []Phase `json:"phases"`
	// Converge is how long a task may take to end once the faults have stopped.
	Converge time.Duration `json:"converge"`
	// Source is the text of a user's own drill, and nil for a built-in one.
	Source *yamlfile.Source `json:"-"`
}

func (d *Drill) id() string  { return d.ID }
func (d *Drill) dropSource() { d.Source = nil }
func (d *Drill) content() any {
	return Drill{Arrivals: d.Arrivals, Phases: d.Phases, Converge: d.Converge}
}

// Arrivals are evenly spaced, so a drill is the same each time.
type Arrivals struct {
	// Rate is in tasks a second.
	Rate float64 `json:"rate,omitzero"`
	// Tenants share the tasks by weight.
	Tenants map[string]int `json:"tenants,omitzero"`
}

// The names of phases.
const (
	Steady = "steady"
	faulty = "fault"
	Heal   = "heal"
)

// A Phase is a stretch of a drill. Its arrivals override the drill's.
type Phase struct {
	Name string        `json:"name"`
	For  time.Duration `json:"for"`
	Arrivals
	// Faults fire throughout the phase, unless a rule has its own bound.
	Faults []fault.Rule `json:"faults,omitzero"`
	// OneService confines each fault to the first service that it fits.
	OneService bool `json:"one_service,omitzero"`
	// Flap turns the faults on and off, for this long each time.
	Flap time.Duration `json:"flap,omitzero"`
}

// ParseDrill reads a drill, which may name extra faults. Name is used in errors.
func ParseDrill(name string, data []byte, extra ...*fault.Fault) (*Drill, error) {
	d := &Drill{Source: &yamlfile.Source{File: name, Text: data}}
	err := yamlfile.Decode(name, data, d, func(value any) *yamlfile.Invalid {
		switch v := value.(type) {
		case *Drill:
			return v.validate()
		case *Phase:
			return v.validate()
		}
		return CheckRule(value, extra...)
	})
	if err == nil && d.ID == "" {
		err = &yamlfile.Error{
			File: name, Line: 1, Problem: "the file holds no drill; it needs an id, a rate, phases and converge",
		}
	}
	return d, err
}

func (d *Drill) validate() *yamlfile.Invalid {
	d.Version = Version
	healed := slices.IndexFunc(d.Phases, func(p Phase) bool { return p.Name == Heal })
	switch {
	case !idShape().MatchString(d.ID):
		return invalid("id", "give the drill a number, such as D%d", firstUserNumber)
	case d.Rate == 0:
		return invalid("rate", ratePhrase)
	case len(d.Phases) == 0:
		return invalid("phases", phasePhrase)
	case len(d.Phases) > maxPhases || d.Length() > maxLength || d.Converge > maxLength:
		return invalid("phases", "the limit is %d phases, and a week", maxPhases)
	case healed >= 0 && slices.ContainsFunc(d.Phases[healed:], func(p Phase) bool { return p.Name == faulty }):
		return invalid("phases", "no fault can follow heal; call a pause between two faults steady")
	case d.Converge <= 0:
		return invalid("converge", "say how long the backlog may take to drain, such as 2m")
	}
	for _, phase := range d.Phases {
		for _, rule := range phase.Faults {
			if known := d.TenantNames(); rule.Tenant != "" && !slices.Contains(known, rule.Tenant) {
				problem := fmt.Sprintf("%s is aimed at the tenant %q, who has no tasks; add it to tenants", rule.Fault, rule.Tenant)
				return &yamlfile.Invalid{Key: "phases", Problem: problem, Given: rule.Tenant, Known: known}
			}
		}
	}
	d.ID = strings.ToUpper(d.ID[:1]) + d.ID[1:]
	return d.Arrivals.validate()
}

func (p *Phase) validate() *yamlfile.Invalid {
	p.Name = strings.ToLower(p.Name)
	switch names := []string{Steady, faulty, Heal}; {
	case !slices.Contains(names, p.Name):
		return &yamlfile.Invalid{Key: "name", Problem: "a phase is steady, fault or heal", Given: p.Name, Known: names}
	case p.For <= 0 || p.For > maxLength:
		return invalid("for", "say how long the phase lasts, such as 10m, up to a week")
	case p.Name != faulty && len(p.Faults) > 0:
		return invalid("faults", "only a phase named fault has faults")
	case p.Name == faulty && len(p.Faults) == 0 && p.Rate == 0 && p.Tenants == nil:
		return invalid("faults", "list the phase's faults, or give it a rate or tenants of its own")
	case p.Flap != 0 && p.Flap < leastFlap:
		return invalid("flap", "the least is %v", leastFlap)
	}
	return cmp.Or(validateFaults(p.Faults), p.Arrivals.validate())
}

func (a *Arrivals) validate() *yamlfile.Invalid {
	if !(a.Rate >= 0 && a.Rate <= maxRate) {
		return invalid("rate", ratePhrase)
	}
	for name, weight := range a.Tenants {
		if !idShape().MatchString(name) || weight < 1 || weight > 1e6 {
			return invalid("tenants", "give each tenant a plain name and a weight from 1 up, such as {north: 3, south: 1}")
		}
	}
	return nil
}

// Length is how long tasks arrive for.
func (d *Drill) Length() (length time.Duration) {
	for _, phase := range d.Phases {
		length += phase.For
	}
	return length
}

// TenantNames lists every tenant, in order.
func (d *Drill) TenantNames() []string {
	names := slices.Collect(maps.Keys(d.Tenants))
	for _, phase := range d.Phases {
		names = slices.AppendSeq(names, maps.Keys(phase.Tenants))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Names lists the drill's faults, each once.
func (d *Drill) Names() []string {
	names := []string{}
	for _, phase := range d.Phases {
		for _, rule := range phase.Faults {
			if !slices.Contains(names, rule.Fault) {
				names = append(names, rule.Fault)
			}
		}
	}
	return names
}
