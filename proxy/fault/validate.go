package fault

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/tape/classify"
)

const maxSize = 64 << 20

// A RuleError says which key of a rule is wrong.
type RuleError struct {
	Key     string
	Problem string
	// Given and Known are set where one of several words was expected.
	Given string
	Known []string
}

func (e *RuleError) Error() string { return e.Key + ": " + e.Problem }

// UnmarshalText reads a positive number, "once" or "forever".
func (t *Times) UnmarshalText(text []byte) error {
	switch word := strings.ToLower(string(text)); word {
	case "forever", "always":
		*t = Forever
	case "once":
		*t = 1
	default:
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 {
			return errors.New("write a number from 1 up, or forever")
		}
		*t = Times(n)
	}
	return nil
}

// Validate puts the rule's words in lower case and checks them against its fault.
func (r *Rule) Validate(extra ...*Fault) *RuleError {
	r.Fault, r.How = strings.ToLower(r.Fault), strings.ToLower(r.How)
	r.On, r.When = Role(strings.ToLower(string(r.On))), When(strings.ToLower(string(r.When)))
	r.Tool, r.Step = classify.NormalName(r.Tool), classify.NormalName(r.Step)

	kind := Find(r.Fault, extra...)
	if kind == nil {
		var names []string
		for _, f := range append(All(), extra...) {
			names = append(names, f.Name)
		}
		return &RuleError{
			"fault", fmt.Sprintf("there is no fault %q; `mishap list faults` shows them", r.Fault), r.Fault, names,
		}
	}
	var roles []string
	for _, role := range allRoles() {
		if slices.ContainsFunc(kind.On, role.overlaps) {
			roles = append(roles, string(role))
		}
	}
	d := kind.Defaults
	for _, p := range []struct {
		key          string
		given, taken bool
	}{
		{"how", r.How != "", len(kind.Hows) > 0}, {"when", r.When != "", d.When != ""},
		{"status", r.Status != 0, d.Status != 0}, {"wait", r.Wait != 0, d.Wait != 0},
		{"delay", r.Delay != 0, d.Delay != 0}, {"size", r.Size != 0, d.Size != 0}, {"text", r.Text != "", d.Text != ""},
	} {
		if p.given && !p.taken {
			return &RuleError{Key: p.key, Problem: fmt.Sprintf("%s takes no %s; remove it", r.Fault, p.key)}
		}
	}
	for _, c := range []struct {
		key, given string
		known      []string
	}{
		{"on", string(r.On), roles}, {"how", r.How, kind.Hows},
		{"when", string(r.When), []string{string(Before), string(After)}},
	} {
		if c.given != "" && !slices.Contains(c.known, c.given) {
			problem := fmt.Sprintf("%q does not go with %s; use one of %s", c.given, r.Fault,
				strings.Join(c.known, ", "))
			return &RuleError{c.key, problem, c.given, c.known}
		}
	}
	switch {
	case r.Status != 0 && (r.Status < 400 || r.Status > 599):
		return &RuleError{Key: "status", Problem: "use an error status, from 400 to 599"}
	case r.Size > maxSize:
		return &RuleError{Key: "size", Problem: fmt.Sprintf("the limit is %d bytes", maxSize)}
	}
	return nil
}
