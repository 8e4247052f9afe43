// Package reports shows a result as terminal text, JSON, JUnit, Markdown and HTML.
package reports

import "github.com/mishap-dev/mishap/reports/result"

// The parts of [result] that a test of an agent meets.
type (
	// A Result is the summary of one command.
	Result = result.Result
	// A Finding is one bug, however many runs show it.
	Finding = result.Finding
	// An Accept lets known findings or doubts through the gate.
	Accept = result.Accept
	// A Shard is one of several parts of a job.
	Shard = result.Shard
)

// A report is a finished result that is being shown.
type report struct {
	*Result
	excerpts map[string]*excerpt // by finding
}

// caseDoubts counts the open doubts about whole cases, which Finish puts first.
func (r *report) caseDoubts() (n int) {
	for n < len(r.Doubts) && r.Doubts[n].OfCase() {
		n++
	}
	return n
}

// shownDoubts are those that a summary has room for. It always has for a case's.
func (r *report) shownDoubts() []result.Doubt {
	return r.Doubts[:min(len(r.Doubts), r.caseDoubts()+maxDoubts)]
}
