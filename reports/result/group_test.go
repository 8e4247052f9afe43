package result

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// showing has a run, with a fault of its own, for each list of "code/subject".
func showing(runs ...string) *Result {
	r := New("run", "agent", invariants.All(), nil)
	for order, shown := range runs {
		run := Run{Order: int64(order), Faults: []string{fmt.Sprint("fault-", order)}}
		for word := range strings.FieldsSeq(shown) {
			code, subject, _ := strings.Cut(word, "/")
			info, _ := event.Code(code).Info()
			run.Judgement.Violations = append(run.Judgement.Violations,
				invariants.Violation{Invariant: info.Invariant, Code: info.Name, Subject: subject})
		}
		r.Add(run)
	}
	return r
}

func groupsOf(r *Result) string {
	var groups []string
	for _, f := range r.Violations {
		var ways []string
		for _, way := range f.Ways() {
			ways = append(ways, strings.TrimSuffix(string(way.Code)+"/"+way.Subject, "/"))
		}
		groups = append(groups, strings.Join(ways, " "))
	}
	return strings.Join(groups, "; ")
}

func TestFindingsAreGroupedByTheirFix(t *testing.T) {
	for want, runs := range map[string][]string{
		"no-key/refund no-key/mail":                {"no-key/refund", "no-key/mail"},
		"no-key/refund; key-per-attempt/mail":      {"no-key/refund", "key-per-attempt/mail"},
		"no-timeout kept-alive":                    {"no-timeout", "kept-alive"},
		"no-key bad-state":                         {"no-key bad-state", "no-key"},
		"no-key; bad-state":                        {"no-key bad-state", "bad-state"},
		"no-key; over-steps":                       {"no-key over-steps"},
		"no-key effect-left gave-up":               {"no-key effect-left", "no-key effect-left gave-up"},
		"bad-state; gave-up":                       {"bad-state gave-up"},
		"no-key; no-timeout gave-up/a gave-up/b":   {"no-key", "no-timeout gave-up/a", "no-timeout gave-up/b"},
		"never-converged effect-left gave-up/late": {"never-converged effect-left gave-up/late"},
	} {
		r := showing(runs...)
		for range 2 { // as when a saved result is opened
			if r.Finish(nil, 0); !sameWays(groupsOf(r), want) {
				t.Errorf("got %s, want %s", groupsOf(r), want)
			}
		}
	}
}

// sameWays leaves the order of a group's further ways out of it.
func sameWays(a, b string) bool {
	sorted := func(text string) (groups []string) {
		for group := range strings.SplitSeq(text, "; ") {
			ways := strings.Fields(group)
			groups = append(groups, ways[0]+fmt.Sprint(union(nil, ways[1:])))
		}
		return groups
	}
	return fmt.Sprint(sorted(a)) == fmt.Sprint(sorted(b))
}

func TestAcceptingOneSubjectLeavesTheRestOfItsGroup(t *testing.T) {
	r, accept := showing("no-key/refund bad-state", "no-key/mail", "no-key/sms"), []Accept{{Code: event.CodeNoKey, Subject: "refund"}}
	var leads []string
	for _, f := range r.Leads(accept) {
		leads = append(leads, f.Subject)
	}
	if r.Finish(accept, 0); groupsOf(r) != "no-key/mail no-key/sms; bad-state" || fmt.Sprint(leads) != "[refund mail ]" {
		t.Errorf("got %s, led by %q", groupsOf(r), leads)
	}
	if entries := r.Entries(accept, "known"); len(entries) != 3 {
		t.Errorf("to accept it all takes %+v", entries)
	}
}

func TestTheNextWayLeadsWhenTheFirstIsFlaky(t *testing.T) {
	r := showing("no-key/refund", "no-key/mail")
	r.Leads(nil)[0].Flaky = true
	if leads := r.Leads(nil); len(leads) != 1 || leads[0].Subject != "mail" {
		t.Errorf("got %+v", leads)
	}
}
