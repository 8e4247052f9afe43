package process

import (
	"maps"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

const (
	// gatherTime is how long a Python process's question is held, for the others to put theirs.
	gatherTime = 20 * time.Millisecond
	// askingGap is longer than a waiting process ever goes without a question.
	askingGap = 300 * time.Millisecond
	// resourceTracker is in the command of a helper that only reads a pipe, and so never asks.
	resourceTracker = "from multiprocessing.resource_tracker import"
)

// A pythonQuestion comes from a Python process in which no thread's wait is over. See preload/mishap_shim/waits.py.
type pythonQuestion struct {
	question
	// Waiting lists the threads whose waits the shim knows. The others are the kernel's to vouch for.
	Waiting []int `json:"waiting"`
	// Ran means that a thread has run since the last question.
	Ran bool `json:"ran"`
	// Foreign means that a thread waits on a descriptor that something outside the agent could make ready.
	Foreign bool `json:"foreign"`
}

// pythons are a start's Python processes, such as gunicorn and its workers. They share a clock, which jumps
// only while all of them are held on a question.
//
// What one process or thread does may end another's wait, even if it has gone by the time that mishap looks. So a
// question counts only between two looks, with nothing having run from the first to the second.
// Otherwise its process is told to ask again.
type pythons struct {
	*skipper

	mu      sync.Mutex
	members map[int]*python // by process id
	changes int             // how often something was found to have run
	mark    string          // of the last look at the processes and their other threads
	lately  hindrance
}

type python struct {
	held    *pythonQuestion
	answers chan answer
	asked   time.Time
	saw     int // the changes that it knew of when it made its question
}

func newPythons(s *start) *pythons {
	return &pythons{skipper: &skipper{start: s, toll: pythonToll, alarm: never}, members: map[int]*python{}}
}

func (all *pythons) serve(conn net.Conn, pid int) {
	p := &python{answers: make(chan answer, 1), saw: -1}
	all.mu.Lock()
	if !(reaper.Process{ID: pid}).Mentions(resourceTracker) {
		all.members[pid] = p
	}
	date := all.proxy.Clock.Time()
	all.mu.Unlock()

	answerEach(conn, date, func(q pythonQuestion) answer { return all.ask(p, &q) })

	all.mu.Lock()
	defer all.mu.Unlock()
	if all.members[pid] == p { // after an exec, the id may be another Python's already
		delete(all.members, pid)
	}
}

func (all *pythons) ask(p *python, q *pythonQuestion) answer {
	all.mu.Lock()
	p.held, p.asked = q, time.Now()
	all.lately.asked = true
	if q.Ran {
		all.changes++
	}
	all.gather()
	all.mu.Unlock()

	select {
	case a := <-p.answers:
		return a
	case <-time.After(gatherTime):
		all.mu.Lock()
		defer all.mu.Unlock()
		all.tell(p, answer{})
		return <-p.answers
	}
}

// gather answers the held questions, unless it is worth waiting for more.
func (all *pythons) gather() {
	complete := true
	for _, p := range all.members {
		if p.held == nil && time.Since(p.asked) > askingGap {
			all.refuse(anotherProcess)
			return
		}
		complete = complete && p.held != nil
	}
	if !complete {
		return
	}
	q := all.merged()
	if why, found := all.findObstacle(q); found {
		all.refuse(why)
		return
	}
	for _, p := range all.members {
		if p.saw != all.changes {
			all.tell(p, answer{Read: true})
			complete = false
		}
	}
	if !complete {
		return
	}
	a := all.answer(q, func() bool { return all.maySkip(q) && !all.isOverdue() })
	if all.lately.skipped = all.lately.skipped || a.Skip != nil; all.stuck {
		all.lately.obstacle = anotherSocket // such as one that native code has opened to mishap
	}
	all.tellAll(a)
}

// isOverdue reports whether a wait has run out while its question was held. A shared clock does not stop for that.
func (all *pythons) isOverdue() bool {
	for _, p := range all.members {
		if next := p.held.Next; all.isShared() && next != nil && milliseconds(time.Since(p.asked)) >= *next {
			return true
		}
	}
	return false
}

func (all *pythons) isShared() bool { return len(all.members) > 1 || len(all.relays) > 0 }

func (all *pythons) tell(p *python, a answer) {
	if p.held != nil {
		a.Shared = all.isShared()
		p.held, p.saw = nil, all.changes
		p.answers <- a
	}
}

func (all *pythons) tellAll(a answer) {
	for _, p := range all.members {
		all.tell(p, a)
	}
}

func (all *pythons) refuse(why obstacle) {
	all.lately.obstacle, all.mark = why, "" // whatever it is may have gone without a trace by the next look
	all.tellAll(answer{})
}

// merged is the question of all the processes together.
func (all *pythons) merged() question {
	q := question{Conns: map[string]gateway.Counts{}}
	for _, p := range all.members {
		maps.Copy(q.Conns, p.held.Conns)
		if q.Callers == nil {
			q.Callers = p.held.Callers
		} else {
			maps.Copy(q.Callers, p.held.Callers)
		}
		if next := p.held.Next; next != nil && (q.Next == nil || *next < *q.Next) {
			q.Next = next
		}
	}
	return q
}

// findObstacle looks for anything that could notice a jump, or end a wait by itself.
func (all *pythons) findObstacle(q question) (why obstacle, found bool) {
	switch {
	case len(all.relays) > 0:
		return aDatabase, true
	case all.callers == nil && q.Callers != nil:
		return aListener, true
	}
	for id := range q.Conns {
		if !all.gateway.Knows(id) {
			return anotherSocket, true
		}
	}
	mark, processes := "", all.process.Processes()
	isMember := func(id int) bool { return all.members[id] != nil }
	for _, process := range processes {
		id := strconv.Itoa(process.ID)
		mark += " " + id + ":"
		if p := all.members[process.ID]; p != nil {
			rest, threads := process.Rest(p.held.Waiting)
			switch mark += threads; {
			case rest == reaper.Running:
				return passing, true
			case rest == reaper.Waiting:
				return nativeWait, true
			case p.held.Foreign:
				return anotherSocket, true
			}
		} else if _, isWrapper := q.Conns["mcp:"+id]; !isWrapper && !process.Mentions(resourceTracker) &&
			(!process.Leads(processes, isMember) || !process.Is(reaper.Launchers...)) {
			return anotherProcess, true
		}
	}
	if !all.maySkip(q) {
		return passing, true
	}
	if mark != all.mark {
		all.mark = mark
		all.changes++
	}
	return passing, false
}
