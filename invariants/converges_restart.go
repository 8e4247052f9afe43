package invariants

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// restarts requires that an agent can start again after a kill in the middle of a write to a file.
//
// An agent may rightly refuse to go on, as when it cannot tell whether an effect has landed. So a start that fails is
// blamed on the file only if its last words are about reading one, or if it crashes at once on a file that was left empty.
type restarts struct {
	point *event.Event // the latest write in place, until a fault hits it
	// pending means that it has not been made.
	pending bool
	// cut is the fault that may have left a file unfinished. Empty means that it surely holds nothing.
	cut   *event.Event
	file  string
	empty bool
	// next is the start after that one. It may have got as far as a call, or have met a fault of its own.
	next             int
	called, troubled bool
}

// unreadable matches how parsers, and the agents that catch their errors, say that a file is not whole.
var unreadable = regexp.MustCompile(`(?i)(syntax|decode|parser?|scanner|unpickling|eof) ?(error|exception)|\bEOF\b|` +
	`unexpected (end|token|character)|unterminated|expecting (value|property|')|in JSON at|end.of.input|ran out of input|` +
	`unmarshal|deseriali[sz]|corrupt|malformed|truncated|unreadable|(invalid|not valid) (json|yaml|toml|character)|` +
	`(cannot|can't|could not|couldn't|failed to|unable to) (parse|decode|load|read)`)

const replaceByRename = "Write the new contents to a temporary file beside it, and rename that over it. " +
	"If the file only grows, drop an unfinished last record when it is read."

// observe returns the violation that an event completes, if any, and whether the event shows a restart to have worked.
func (r *restarts) observe(e *event.Event) (v *Violation, worked bool) {
	switch isNext := r.next != 0 && e.Start == r.next; {
	case e.Point != nil && e.Point.Edit == event.Written:
		r.point, r.pending = e, true
	case e.Outcome != nil:
		r.pending = false
	case e.Point != nil && e.Point.File != "":
		r.point = nil
	case e.Fault != nil && r.point != nil && e.Call == 0 && e.Start == r.point.Start && e.Fault.Step == r.point.Point.Name:
		*r = restarts{cut: e, file: r.point.Point.File, empty: r.point.Point.Empty && r.pending}
	case e.Launch != nil && r.cut != nil && r.next == 0 && e.Launch.Cause == event.Restart:
		r.next = e.Start
	case !isNext:
	case e.Fault != nil:
		r.troubled = true
	case e.Request != nil && e.Request.Peer.InPlan() && e.Request.Class != event.Protocol && e.Request.Class != event.Listen:
		r.called = true
		return nil, true
	case e.Exit != nil:
		defer func() { *r = restarts{} }()
		return r.judge(e), e.Exit.Code == 0
	}
	return nil, false
}

func (r *restarts) judge(e *event.Event) *Violation {
	exit := e.Exit
	words := cmp.Or(exit.Crash, lastWords(exit.Stderr), lastWords(exit.Stdout))
	crashed, cannotRead := exit.Crash != "", unreadable.MatchString(words)
	atOnce := !r.called && (cannotRead || crashed && r.empty)
	if exit.Stop != "" || exit.Code == 0 || r.troubled || !atOnce && (!crashed || !cannotRead) {
		return nil
	}
	return &Violation{
		Code: event.CodeCannotRestart, Subject: r.file, Cause: "unfinished-file",
		Message: fmt.Sprintf("the agent cannot start again after a write to %s was cut short: %s", r.file, event.Shorten(words, 160)),
		Fix:     replaceByRename,
		Task:    e.Task,
		Events:  []int{r.cut.N, e.N},
	}
}

// lastWords is the last line of some output that is no part of a stack trace.
func lastWords(output string) (last string) {
	for line := range strings.Lines(output) {
		if text := strings.TrimSpace(line); len(text) > 1 && strings.HasPrefix(line, text) {
			last = text
		}
	}
	return last
}
