package result

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// An Accept lets known findings or doubts through the gate. It needs a Code,
// an Invariant or a Doubt; any other field that is empty matches everything.
type Accept struct {
	Code      event.Code `json:"code,omitempty"`
	Invariant string     `json:"invariant,omitempty"`
	Subject   string     `json:"subject,omitempty"`
	Cause     string     `json:"cause,omitempty"`
	// Doubt is text in the reason that a run is inconclusive.
	Doubt  string `json:"doubt,omitempty"`
	Reason string `json:"reason"`
}

func (a Accept) coversFinding(f *Finding) bool {
	if a.Code == "" && a.Invariant == "" {
		return false
	}
	return admits(a.Code, f.Code) && admits(a.Invariant, f.Invariant) &&
		admits(a.Subject, f.Subject) && admits(a.Cause, f.Cause)
}

// Entries returns what must be added to known so that the result's findings are accepted. Each entry is
// as narrow as can be, so that the same bug at another call, or by another cause, still fails the gate.
func (r *Result) Entries(known []Accept, reason string) (entries []Accept) {
	for _, f := range slices.Concat(r.Ungrouped(), r.Flaky) {
		covers := func(a Accept) bool { return a.coversFinding(&f) }
		if slices.ContainsFunc(known, covers) || slices.ContainsFunc(entries, covers) {
			continue
		}
		entry := Accept{Code: f.Code, Subject: f.Subject, Cause: f.Cause, Reason: reason}
		if _, builtIn := f.Code.Info(); !builtIn {
			entry.Code, entry.Invariant = "", f.Invariant
		}
		entries = append(entries, entry)
	}
	return entries
}

// coversDoubt reports whether the entry accepts one of a doubt's grounds. Words
// are too loose to accept what is wrong with a whole case.
func (a Accept) coversDoubt(d *Doubt, g Ground) bool {
	if a.Code != "" {
		return a.coversCode(g)
	}
	return a.Doubt != "" && !d.OfCase() && strings.Contains(g.Reason, a.Doubt)
}

// Accepts reports whether any of the entries accepts a doubt by its code.
func Accepts(entries []Accept, d event.Doubt) bool {
	return slices.ContainsFunc(entries, func(a Accept) bool { return a.coversCode(groundOf(d)) })
}

func (a Accept) coversCode(g Ground) bool {
	return a.Code == g.Code && admits(a.Subject, g.Subject) && strings.Contains(g.Reason, a.Doubt)
}

func admits[T ~string](wanted, actual T) bool { return wanted == "" || wanted == actual }

// A gate remembers which accept entries matched something.
type gate struct {
	accept []Accept
	used   []bool
}

// reason returns why the first covering entry accepts, or "" if none does.
func (g *gate) reason(covers func(Accept) bool) (reason string) {
	for i, entry := range g.accept {
		if covers(entry) {
			g.used[i] = true
			reason = cmp.Or(reason, entry.Reason, "no reason given")
		}
	}
	return reason
}
