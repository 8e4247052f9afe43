package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

// A fit is how one scenario or drill fared on all of a target's cases.
type fit struct {
	found bool
	// lacks says why a built-in one did not fit, and misfit why a user's own did not.
	lacks  string
	misfit *scenarios.Misfit
}

// add takes one case's answer, and reports whether that case fits.
func (f *fit) add(lacks string, misfit *scenarios.Misfit) bool {
	fits := lacks == "" && misfit == nil
	f.found = f.found || fits
	f.lacks = cmp.Or(lacks, f.lacks)
	f.misfit = scenarios.Nearer(f.misfit, misfit)
	return fits
}

func isFor(c *runner.Case, s *scenarios.Scenario) bool {
	return strings.EqualFold(s.Case, c.Name) || s.Case == "" && !c.Costly()
}

// checkCases refuses a user's scenario for a case that does not exist. That needs no run.
func (j *job) checkCases(list []*scenarios.Scenario) error {
	for _, s := range list {
		named := func(name string) bool { return strings.EqualFold(name, s.Case) }
		var known []string
		for _, c := range j.Cases {
			known = append(known, c.Name)
		}
		if s.Source == nil || s.Case == "" || slices.ContainsFunc(known, named) {
			continue
		}
		for _, other := range j.leftOut() {
			known = append(known, other.Case)
		}
		if !slices.ContainsFunc(known, named) {
			problem := fmt.Sprintf("there is no case %q%s; a case is a tape's file name, without the ending",
				s.Case, yamlfile.Choices(s.Case, known))
			return s.Source.Place(&yamlfile.Mistake{Path: []any{"case"}, Problem: problem})
		}
	}
	return nil
}

func (j *job) leftOut() []*scenarios.Subject {
	if j.LeftOut == nil {
		return nil
	}
	return j.LeftOut()
}

// try fits a scenario to one case.
func (j *job) try(ctx context.Context, c fittedCase, s *scenarios.Scenario, f *fit) (fits bool, _ error) {
	if s.Source == nil {
		return f.add(c.subject.Lacks(s), nil), nil
	}
	misfit, err := j.misfit(ctx, c, s)
	return f.add("", misfit), err
}

// misfit plays a scenario that names what the baseline lacks, since one of its faults may lead there.
func (j *job) misfit(ctx context.Context, f fittedCase, s *scenarios.Scenario) (*scenarios.Misfit, error) {
	subject := f.subject
	misfit := subject.Misfit(s)
	if misfit == nil || len(s.Faults) < 2 || !subject.Meets(s) {
		return misfit, nil
	}
	var taken []*scenarios.Path
	for _, choice := range []event.Choice{event.Retries, event.GivesUp} {
		t := newTrial(f.Case, s, 0)
		t.model = cmp.Or(s.Model, choice)
		p, err := j.play(ctx, t)
		if err != nil {
			return nil, err
		}
		taken = append(taken, &p.path)
		if misfit = subject.Misfit(s, taken...); misfit == nil || s.Model != "" {
			break
		}
	}
	return misfit, nil
}

// excuseScenario says why a scenario that fits no case is skipped, or why it may not be.
func (j *job) excuseScenario(s *scenarios.Scenario, f fit) (reason string, _ error) {
	if s.Source == nil {
		return cmp.Or(f.lacks, "needs the case "+s.Case), nil
	}
	return j.excuse(s.Source, f.misfit, func(other *scenarios.Subject) (bool, *scenarios.Misfit) {
		if s.Case != "" {
			return strings.EqualFold(s.Case, other.Case), nil
		}
		// Only a run could show where its first fault leads.
		misfit := other.Misfit(&scenarios.Scenario{Faults: s.Faults[:min(len(s.Faults), 1)]})
		return misfit == nil && (f.misfit == nil || f.misfit.Rule == 0 || other.Misfit(s) == nil), misfit
	})
}

// excuse lets a user's own scenario or drill be skipped only if it is for a recording that was left out.
func (j *job) excuse(
	source *yamlfile.Source, misfit *scenarios.Misfit, fitTo func(*scenarios.Subject) (bool, *scenarios.Misfit),
) (reason string, _ error) {
	for _, other := range j.leftOut() {
		fits, theirs := fitTo(other)
		if fits {
			return "needs the case " + other.Case, nil
		}
		misfit = scenarios.Nearer(misfit, theirs)
	}
	if misfit == nil {
		return "", source.Place(&yamlfile.Mistake{Path: []any{"case"}, Problem: "say which case this is for"})
	}
	return "", source.Place(&misfit.Mistake)
}
