package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

const reportedIntro = `# Reported bugs

<!-- Generated from examples/reported/reports.tsv by ´make reported´ and ´make docs´. -->
**A plain ´mishap run´ finds %[1]d of %[2]d bugs from public reports (%[3]d%%), and passes their fixed twins.**
At the blind first try it found %[4]d (%[5]d%%).

mishap has since been extended with these bugs in view. So the first figure says what it covers, and is no forecast for
bugs that it has not seen.

## Method

- The reports are issues and pull requests on agent frameworks, SDKs, gateways and MCP. They were found by searching for what
  goes wrong when something fails, is slow, is cut, is cancelled, runs twice or restarts, and were read in the search's excerpts.
- A model wrote each as [a small agent](../examples/reported) in Node or Python, with a fixed twin, before it had read mishap's
  invariants, faults and scenarios. The labels are model-labelled. The projects' own code is not run.
- Without mishap, a mock plays each report's trigger. The harm shows on the agent, and not on its twin.
- Each is recorded with ´--via´ for its services, and run with the mishap.yaml that ´record´ writes. A bug is **found** if
  the run exits 1 with the [code](codes.md) for the bug's own harm, and the twin's run exits 0.
- For %[6]d of the %[2]d, marked ✓, the result is from the whole gate on both forms. The rest played the scenario that is named, as
  all found bugs do in CI. At the first try, each played the one to six scenarios nearest to its trigger.

´´´sh
make reported                  # every whole gate, in about an hour on two cores; rewrites this page
make reported ONLY=stale-lock  # one bug and its twin
´´´
`

var threadAddress = regexp.MustCompile(`^https://github\.com/[\w.-]+/([\w.-]+)/(?:issues|pull)/(\d+)$`)

func (b *reportedBug) row(result string) string {
	played := ""
	if b.played == "gate" {
		played = "✓"
	}
	return fmt.Sprintf("| [%s](%s) | %s | [%s](../examples/reported/bugs/%s) | %s | %s | %s | %s |\n",
		threadAddress.ReplaceAllString(b.report, "$1 $2"), b.report, b.language, b.title, b.file,
		result, b.scenario, b.firstTry, played)
}

func reportedPage(bugs []*reportedBug) string {
	const columns = "\n## %s\n\n| Report | Language | Bug | %s | Scenario | First try | Whole gate |\n|---|---|---|---|---|---|---|\n"
	hits, misses := fmt.Sprintf(columns, "Found", "Invariant, code"), fmt.Sprintf(columns, "Missed", "Why")
	var found, atFirst, whole int
	for _, bug := range bugs {
		if info, _ := event.Code(bug.code).Info(); bug.found() {
			found++
			hits += bug.row(fmt.Sprintf("`%s`, `%s`", info.Invariant, bug.code))
		} else {
			misses += bug.row(bug.lacks)
		}
		if bug.firstTry == "found" {
			atFirst++
		}
		if bug.played == "gate" {
			whole++
		}
	}
	percent := func(n int) int { return 100 * n / len(bugs) }
	intro := strings.ReplaceAll(reportedIntro, "´", "`")
	return fmt.Sprintf(intro, found, len(bugs), percent(found), atFirst, percent(atFirst), whole) + hits + misses
}

func TestEachReportedBugHasItsOwnThreadAndARealCode(t *testing.T) {
	cited := map[string]bool{}
	for _, bug := range readReported(t) {
		if !threadAddress.MatchString(bug.report) || cited[bug.report] {
			t.Errorf("%s needs a thread of its own, not %s", bug.file, bug.report)
		}
		cited[bug.report] = true
		if info, _ := event.Code(bug.code).Info(); info.Invariant == "" && (bug.found() || bug.code != none) {
			t.Errorf("%s: %s is no finding's code", bug.file, bug.code)
		}
	}
}
