package flight

import (
	"container/list"
	"time"

	"github.com/docker/go-units"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/issuer"
	"github.com/mishap-dev/mishap/tape/wire"
)

const (
	// maxHeld bounds the memory of all open tasks. Past it, the quietest settle early.
	maxHeld = 64 * units.MB
	// A task that outgrows either of these goes on as a new one.
	maxTaskSize = maxHeld / 4
	maxTaskAge  = time.Hour
	// unsurePatience is how many times as long a task stays open when a write of it may or may not have landed.
	unsurePatience = 10
)

// A task is the calls that belong together, from the first until it settles.
type task struct {
	name string
	// events are only appended to, so the writer can share them.
	events []*event.Event
	size   int64
	active time.Duration
	open   int // calls with no reply, background streams aside
	queued *list.Element

	// lone means that it has no name and no model call, so that only a repeat of its call can join it.
	lone bool
	// closed means that no call joins it any more.
	closed  bool
	opening wire.Place
	asked   string         // by its user
	issued  []*issuer.Call // by its last answer
	clues   []clue
	// failed holds its calls that have failed and not succeeded since, and whether each may have taken effect.
	failed  map[clue]bool
	doubted bool

	// shelved is the writer's own.
	shelved shelving
}

func (t *task) isUnsure() bool {
	for _, mayHaveLanded := range t.failed {
		if mayHaveLanded {
			return true
		}
	}
	return false
}

// A call is a request of an open task.
type call struct {
	task    *task
	request *event.Request
	// For a model call, place is where its answer stands in the conversation.
	place         wire.Place
	mayHaveLanded bool
	// aside means that it does not keep its task from settling.
	aside bool
}

// A sorter puts each event in a task, and settles the tasks.
type sorter struct {
	*attribution
	quiet   time.Duration
	figures *figures
	// grew is told of each event that a task has got, and settled of each task that will get no more.
	grew, settled func(*task)

	calls map[int]*call
	tasks list.List // the quietest first
	held  int64
}

func newSorter(o Options, f *figures, grew, settled func(*task)) *sorter {
	return &sorter{
		attribution: newAttribution(o.Header.Rules), quiet: o.Quiet, figures: f, grew: grew, settled: settled,
		calls: map[int]*call{},
	}
}

func (s *sorter) observe(e *event.Event) {
	c := s.calls[e.Call]
	switch {
	case e.Request != nil:
		c = s.request(e)
	case e.Doubt != nil && e.Call == 0: // about a call that could not be carried, which must void no other task
		c = &call{task: s.newTask("call")}
		c.task.lone = true
	case c == nil:
		return
	case e.Outcome != nil:
		c.mayHaveLanded = e.Outcome.Effect == event.Applied || e.Outcome.Effect == event.Unknown
	case e.Reply != nil:
		s.figures.called(c.request, e.Reply)
		s.learn(c, e.Reply)
		if c.request.Class != event.Listen {
			c.task.open--
		}
	}
	s.add(c.task, e, c.aside)
	s.trim(c, e)
	for s.held > maxHeld && s.settleQuietest() {
	}
}

func (s *sorter) request(e *event.Event) *call {
	c := &call{request: e.Request}
	if resumed := s.calls[e.Request.Resumes]; resumed != nil {
		c.task = resumed.task
	} else if rival := s.attribute(c); rival != nil && !rival.doubted {
		rival.doubted = true
		doubt := &event.Event{Kind: event.KindDoubt, At: e.At, Doubt: repeatedByWhom(e.Request)}
		s.add(rival, doubt, true)
	}
	if c.request.Class != event.Listen {
		c.task.open++
	}
	s.calls[e.N] = c
	return c
}

func (s *sorter) add(t *task, e *event.Event, aside bool) {
	e.Task = t.name
	t.events = append(t.events, e)
	t.size, s.held = t.size+weight(e), s.held+weight(e)
	if t.queued == nil {
		t.active, t.queued = e.At, s.tasks.PushBack(t)
		s.figures.openTasks.Inc()
	} else if !aside {
		t.active = e.At
		s.tasks.MoveToBack(t.queued)
	}
	s.grew(t)
}

// trim ends a task that nothing can join, or that has gone on too long. It waits for a while if a retry may be due.
func (s *sorter) trim(c *call, e *event.Event) {
	t := c.task
	over := max(t.size/maxTaskSize, int64((e.At-t.events[0].At)/maxTaskAge))
	if over > 1 || len(t.failed) == 0 && (over > 0 || t.lone && t.open == 0 && (e.Reply != nil || e.Doubt != nil)) {
		s.close(t)
	}
	if t.closed && t.open == 0 {
		s.settle(t)
	}
}

// settleQuiet settles the tasks that have made no call for long enough.
func (s *sorter) settleQuiet(now time.Duration) {
	for at := s.tasks.Front(); at != nil; {
		t := at.Value.(*task)
		at = at.Next()
		switch idle := now - t.active; {
		case idle < s.quiet:
			return
		case t.open > 0 && idle < max(maxTaskAge, s.quiet), t.isUnsure() && idle < unsurePatience*s.quiet:
		default:
			s.settle(t)
		}
	}
}

// settleQuietest spares a task with an open call, whose memory the proxy holds too.
func (s *sorter) settleQuietest() bool {
	for at := s.tasks.Front(); at != nil; at = at.Next() {
		if t := at.Value.(*task); t.open == 0 {
			s.figures.crowdedOut.Inc()
			s.settle(t)
			return true
		}
	}
	return false
}

func (s *sorter) settleAll() {
	for s.tasks.Len() > 0 {
		s.settle(s.tasks.Front().Value.(*task))
	}
}

func (s *sorter) settle(t *task) {
	s.close(t)
	s.tasks.Remove(t.queued)
	s.held -= t.size
	s.figures.openTasks.Dec()
	for _, e := range t.events {
		if e.Request != nil {
			delete(s.calls, e.N)
		}
	}
	s.settled(t)
	t.events = nil // the table of answers holds on to the task for a while
}

// weight is roughly the memory that an event holds.
func weight(e *event.Event) int64 {
	const perEvent, perChunk = 256, 48
	size, header := perEvent, map[string][]string(nil)
	switch {
	case e.Request != nil:
		size, header = 2*perEvent+len(e.Request.URL)+len(e.Request.Body), e.Request.Header
	case e.Reply != nil:
		header = e.Reply.Header
		for _, chunk := range e.Reply.Chunks {
			size += perChunk + len(chunk.Data)
		}
		if e.Reply.Answer != nil {
			size += len(e.Reply.Answer.Text)
		}
	}
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	return int64(size)
}
