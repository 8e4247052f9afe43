// Package scenarios holds the numbered scenarios, reads users' own, and
// generates more. A scenario is data: it fixes every parameter of a run.
package scenarios

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

// Version is the newest format of scenario files.
const Version = yamlfile.Version

const maxFaults = 1000

// A Scenario is a list of faults, and where each one strikes.
type Scenario struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Title   string `json:"title"`
	// Case limits the scenario to one recording or workflow.
	Case string `json:"case,omitzero"`
	// Model fixes what the model does after a failed tool call. By default both are tried.
	Model  event.Choice `json:"model,omitzero"`
	Faults []fault.Rule `json:"faults"`
	// Source is the text of a user's own scenario, and nil for a built-in or generated one.
	Source *yamlfile.Source `json:"-"`
}

func (s *Scenario) id() string   { return s.ID }
func (s *Scenario) dropSource()  { s.Source = nil }
func (s *Scenario) content() any { return Scenario{Case: s.Case, Model: s.Model, Faults: s.Faults} }

// Names lists the scenario's faults.
func (s *Scenario) Names() []string {
	names := make([]string, len(s.Faults))
	for i, rule := range s.Faults {
		names[i] = rule.Fault
	}
	return names
}

// Ids become file names, so they hold nothing that a path could.
var idShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`) })

// Parse reads a scenario, which may name extra faults. Name is used in errors.
func Parse(name string, data []byte, extra ...*fault.Fault) (*Scenario, error) {
	s := &Scenario{Source: &yamlfile.Source{File: name, Text: data}}
	err := yamlfile.Decode(name, data, s, func(value any) *yamlfile.Invalid {
		if s, ok := value.(*Scenario); ok {
			return s.validate()
		}
		return CheckRule(value, extra...)
	})
	if err == nil && s.ID == "" {
		err = &yamlfile.Error{File: name, Line: 1, Problem: "the file holds no scenario; it needs an id, a title and faults"}
	}
	return s, err
}

// CheckRule is the [yamlfile.Check] for any file that holds fault rules.
func CheckRule(value any, extra ...*fault.Fault) *yamlfile.Invalid {
	if rule, ok := value.(*fault.Rule); ok {
		return (*yamlfile.Invalid)(rule.Validate(extra...))
	}
	return nil
}

func (s *Scenario) validate() *yamlfile.Invalid {
	s.Version, s.Model = cmp.Or(s.Version, 1), event.Choice(strings.ToLower(string(s.Model)))
	switch {
	case !idShape().MatchString(s.ID):
		return invalid("id", "give the scenario a number, such as S%d", firstUserNumber)
	case s.Faults == nil:
		return invalid("faults", "list the faults, such as `- {fault: lose-reply, on: write}`")
	case s.Model != "" && s.Model != event.Retries && s.Model != event.GivesUp:
		return invalid("model", "use retries or gives-up, or leave it out to try both")
	}
	s.ID = strings.ToUpper(s.ID[:1]) + s.ID[1:]
	return validateFaults(s.Faults)
}

func validateFaults(rules []fault.Rule) *yamlfile.Invalid {
	switch {
	case len(rules) > maxFaults:
		return invalid("faults", "the limit is %d", maxFaults)
	case len(rules) > 0 && rules[0].Then:
		return invalid("faults", "the first fault has no other to follow; remove its `then`")
	}
	return nil
}

func invalid(key, format string, args ...any) *yamlfile.Invalid {
	return &yamlfile.Invalid{Key: key, Problem: fmt.Sprintf(format, args...)}
}
