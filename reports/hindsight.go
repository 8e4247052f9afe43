package reports

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// A violation is worded at the moment when it is found. The page shows the
// whole run beside those words, so it brings them up to date with the rest.

var effectCount = regexp.MustCompile(`took effect (twice|\d+ times)`)

// recount finds every repeat of the planned effect that a message counts, and cites them all.
func (x *excerpt) recount(message string, cited []int) (string, []int) {
	effect, found := x.citedEffect(cited)
	if !found || !effectCount.MatchString(message) {
		return message, cited
	}
	var standing, most []int
	for i := range x.events {
		e := &x.events[i]
		if e.Outcome == nil || e.Task != effect.Task || e.Outcome.Intent != effect.Outcome.Intent {
			continue
		}
		if e.Outcome.Effect == event.Undone && len(standing) > 0 {
			standing = slices.Clone(standing[:len(standing)-1])
		} else if e.Outcome.Effect == event.Applied {
			if standing = append(standing, e.Call); len(standing) > len(most) {
				most = standing
			}
		}
	}
	if len(most) <= 2 {
		return message, cited
	}
	times := invariants.Times(len(most))
	if x.partial && len(x.events) >= maxEvents {
		times = "at least " + times
	}
	return effectCount.ReplaceAllLiteralString(message, "took effect "+times), slices.Concat(cited, most)
}

// citedEffect returns the last landing of a planned effect among the cited calls.
func (s *story) citedEffect(cited []int) (*event.Event, bool) {
	for i := range slices.Backward(s.events) {
		e := &s.events[i]
		if e.Outcome != nil && e.Outcome.Effect == event.Applied && e.Outcome.Intent != "" && slices.Contains(cited, e.Call) {
			return e, true
		}
	}
	return nil, false
}

type taskInRun struct {
	task  string
	order int64
}

func (r *report) stuckTasks() map[taskInRun]bool {
	stuck := map[taskInRun]bool{}
	for _, f := range r.AllFindings() {
		if f.Code == event.CodeNeverConverged {
			stuck[taskInRun{f.Task, f.Order}] = true
		}
	}
	return stuck
}

// unended corrects a message about a task that counts as failed only because it never ended.
func (v *viewer) unended(message, task string, order int64) string {
	if !v.stuck[taskInRun{task, order}] {
		return message
	}
	return strings.Replace(message, "the task failed", "the task never ended", 1)
}
