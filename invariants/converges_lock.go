package invariants

import (
	"cmp"
	"regexp"

	"github.com/mishap-dev/mishap/tape/event"
)

// lockouts requires that a restart is not turned away by the lock of the process that was killed.
//
// An agent may rightly refuse to go on where an effect is in doubt. So this only counts if nothing has been
// written yet and no other process runs, and if the restart fails without a call and with last words about a lock.
type lockouts struct {
	*Run
	running int
	wrote   bool
	kill    *event.Event // the latest exit, if it was by a kill
	// next is the start after it, until that makes a call or meets a fault.
	next int
}

var locked = regexp.MustCompile(`(?i)\b(e?locked|lock ?file|pid ?file|already running)\b|\.lock\b|` +
	`(acquire|obtain|get|take|holds?|stale) (the |a )?(\w+ )?lock\b`)

func (l *lockouts) observe(e *event.Event) {
	switch {
	case e.Launch != nil:
		if l.running++; l.running == 1 && l.kill != nil && e.Launch.Cause == event.Restart && !l.wrote {
			l.next = e.Start
		} else {
			l.next = 0
		}
	case e.Request != nil:
		l.wrote = l.wrote || e.Request.Writes()
		l.next = 0
	case e.Fault != nil:
		l.next = 0
	case e.Exit != nil:
		if l.next != 0 && l.next == e.Start {
			l.judge(e)
		}
		l.running--
		l.kill, l.next = nil, 0
		if e.Exit.Stop == event.Killed {
			l.kill = e
		}
	}
}

func (l *lockouts) judge(e *event.Event) {
	exit := e.Exit
	words := cmp.Or(exit.Crash, lastWords(exit.Stderr), lastWords(exit.Stdout))
	if exit.Stop != "" || exit.Code == 0 || !locked.MatchString(words) {
		return
	}
	l.Violate(Violation{
		Code: event.CodeStaleLock, Cause: "stale-lock", Task: e.Task,
		Message: "after a kill, the dead process's lock kept the agent from starting again: " + event.Shorten(words, 160),
		Fix: "Use a lock that ends with its process, such as flock. Or take over one whose holder is dead, " +
			"or wait for longer than it takes to expire.",
		Events: []int{l.kill.N, e.N},
	})
}
