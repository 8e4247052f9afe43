package importer

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"github.com/mishap-dev/mishap/tape/event"
)

// starts numbers the processes that spans come from, and follows their deaths.
type starts struct {
	numbers map[*process]int
	dead    map[*process]bool
	// interrupted has the conversations that were cut short, by their first message.
	interrupted map[string]interruption
}

type interruption struct {
	conversation *conversation
	process      *process
}

// A standing is who last worked on a conversation, and whether that work came to an end.
type standing struct {
	process    *process
	unfinished bool
}

// replacedBy reports whether the process is gone for good by the time that another of its service is at work.
// A service's replicas take turns without anything having died.
func (p *process) replacedBy(next *process, at time.Time) bool {
	return p != nil && p != next && p.service == next.service && p.instance != "" && next.instance != "" &&
		p.lastSeen <= nanoseconds(at)
}

// tapeStart returns the number of a traced call's process. If that takes up
// what another left unfinished and did not outlive, the tape gets a crash and a restart.
func (r *recording) tapeStart(at time.Duration, c *call) int {
	s, t, task := &r.starts, c.from.traced, c.conversation
	if s.numbers == nil {
		s.numbers, s.dead = map[*process]int{}, map[*process]bool{}
	}
	isNew := s.numbers[t.process] == 0
	if isNew {
		s.numbers[t.process] = len(s.numbers) + 1
	}
	number := s.numbers[t.process]
	if last := task.last.process; task.last.unfinished && last.replacedBy(t.process, c.from.start) {
		if !s.dead[last] {
			s.dead[last] = true
			r.emit(at, event.Event{
				Kind: event.KindExit, Task: task.name, Start: s.numbers[last], Exit: &event.Exit{Code: -1, Stop: event.Killed},
			})
		}
		r.emit(at, event.Event{Kind: event.KindDelivery, Task: task.name, Delivery: &event.Delivery{Cause: event.Restart}})
		if isNew {
			r.emit(at, event.Event{Kind: event.KindStart, Task: task.name, Start: number, Launch: &event.Launch{Cause: event.Restart}})
		}
	}
	if c.Request.Peer.InPlan() || task.last.process != t.process {
		task.last = standing{t.process, t.cutShort || !t.final}
	}
	return number
}

// A namer finds the conversation of each span in one trace.
type namer struct {
	*recording
	// fallback is the name for a span that has none above it.
	fallback string
	// stated means that the file names the whole trace's conversation.
	stated bool
}

func (r *recording) newNamer(w *work, spans []*span, session string) *namer {
	n := &namer{recording: r, fallback: session, stated: session != ""}
	for i := 0; i < len(spans) && n.fallback == ""; i++ {
		n.fallback = spans[i].session()
	}
	hasSession := n.fallback != ""
	n.fallback = cmp.Or(n.fallback, spans[0].trace, "trace")
	if len(w.steps) > 0 {
		n.resume(w, hasSession)
	}
	return n
}

// resume joins a trace to one that a dead process left cut short, if both open with the same message: work that
// is delivered again gets a new trace, and often a new session. Under two sessions, that message must name something.
func (n *namer) resume(w *work, hasSession bool) {
	s, began := &n.starts, w.steps[0].layers[0]
	if len(s.interrupted) == 0 && len(w.cutShort) == 0 {
		return
	}
	opening := w.steps[0].opening()
	if opening == "" || hasSession && !strings.ContainsFunc(opening, unicode.IsDigit) {
		return
	}
	name := n.nameOf(began)
	if cut, ok := s.interrupted[opening]; ok && n.conversations.byName[name] == nil && cut.process.replacedBy(began.process, began.start) {
		n.conversations.byName[strings.Clone(name)] = cut.conversation
		delete(s.interrupted, opening)
	}
	// Only a process's last traces can have been cut by its death. Others lack a parent that is in another system.
	const lately = 10 * time.Minute
	if p := began.process; w.cutShort[p] && p.instance != "" && p.lastSeen-nanoseconds(began.start) < int64(lately) &&
		!w.steps[len(w.steps)-1].isFinal() {
		if s.interrupted == nil {
			s.interrupted = map[string]interruption{}
		}
		s.interrupted[strings.Clone(opening)] = interruption{n.of(began), p}
	}
}

// nameOf takes the outermost session, since an agent that another one calls may make up its own.
func (n *namer) nameOf(s *span) string {
	if n.stated {
		return n.fallback
	}
	name := s.session()
	for p := range s.ancestors() {
		name = cmp.Or(p.session(), name)
	}
	return cmp.Or(name, n.fallback)
}

func (n *namer) of(s *span) *conversation {
	name, known := n.nameOf(s), n.conversations.byName
	if known[name] == nil {
		name = strings.Clone(name)
		known[name] = &conversation{name: n.redactor.Text(name)}
	}
	return known[name]
}
