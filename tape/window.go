package tape

import (
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// These are part of the format: a reader must keep whatever a writer may refer to.
const (
	windowBytes = 32 << 20
	windowCalls = 4096
	minBase     = 512
	// supersededBut is how much of a body a later one may leave out and still take its place.
	supersededBut = 128
)

const (
	maxCandidates = 64
	// minToolDelta keeps small tool calls whole, where they are easier to read.
	minToolDelta = 4096
)

// A window holds the recent request bodies that a later one may be stored against.
type window struct {
	bodies map[int]*recentBody
	order  []int
	size   int
	byTask map[string][]*recentBody
}

type recentBody struct {
	n         int
	task, url string
	body      []byte
}

// add notes a request, of which so many bytes were copied from base, which may be nil.
func (w *window) add(e *event.Event, base *recentBody, reused int) {
	body := e.Request.Body
	if len(body) < minBase {
		return
	}
	if w.bodies == nil {
		w.bodies, w.byTask = make(map[int]*recentBody), make(map[string][]*recentBody)
	}
	if base != nil && base.task == e.Task && len(base.body)-reused <= supersededBut {
		w.remove(base.n)
	}
	for len(w.order) >= windowCalls || len(w.order) > 0 && w.size+len(body) > windowBytes {
		w.remove(w.order[0])
		w.order = w.order[1:]
	}
	recent := &recentBody{n: e.N, task: e.Task, url: e.Request.URL, body: body}
	w.bodies[e.N], w.order, w.size = recent, append(w.order, e.N), w.size+len(body)
	candidates := w.byTask[e.Task]
	if len(candidates) == maxCandidates {
		candidates = slices.Delete(candidates, 0, 1)
	}
	w.byTask[e.Task] = append(candidates, recent)
}

func (w *window) remove(n int) {
	recent := w.bodies[n]
	if recent == nil {
		return
	}
	delete(w.bodies, n)
	w.size -= len(recent.body)
	w.byTask[recent.task] = slices.DeleteFunc(w.byTask[recent.task], func(r *recentBody) bool { return r == recent })
	if len(w.byTask[recent.task]) == 0 {
		delete(w.byTask, recent.task)
	}
}

// delta finds an earlier body that this request mostly repeats, or returns nil.
func (w *window) delta(e *event.Event) (*recentBody, []piece) {
	body := e.Request.Body
	if len(body) < minBase || e.Request.Peer != event.Model && len(body) < minToolDelta || len(w.order) == 0 {
		return nil, nil
	}
	// A task's first call shares its system prompt and tools with any other task's.
	base, most := w.bodies[w.order[len(w.order)-1]], -1
	for _, candidate := range slices.Backward(w.byTask[e.Task]) {
		if candidate.url != e.Request.URL {
			continue
		}
		head, tail := scan.CommonEnds(candidate.body, body)
		if head+tail > most+minCopy || most < 0 {
			base, most = candidate, head+tail
		}
		if head+tail == len(candidate.body) {
			break
		}
	}
	pieces := diffBytes(nil, base.body, body, 0, deltaDepth)
	if copied(pieces) < minBase/2 {
		return nil, nil
	}
	return base, pieces
}
