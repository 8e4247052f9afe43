package proxy

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A Write is a call that changes a table in a real store. Its transport carries it out, and says what
// came of it. Faults do not hit the call, but the points around its commit: see [CommitOf].
type Write struct {
	call      *call
	committed bool
}

// A Change is what a write did to its table.
type Change int

// The changes.
const (
	Unchanged Change = iota
	Changed
	Uncounted // the store does not say
)

// An Inspector is an [Upstream] that compares a store's effects with the plan's.
type Inspector interface {
	// Inspect may add to the response of a write that has just been committed.
	Inspect(*upstream.Call, *upstream.Response)
}

// Write puts a write on the tape. It returns nil if the link is cut.
func (l *Link) Write(request *event.Request) *Write {
	if c := l.receive(context.Background(), request, nil, alone{}); c != nil {
		return &Write{call: c}
	}
	return nil
}

type alone struct{}

func (alone) Enter(*upstream.Call, bool) Session { return nil }

// CommitOf is the point before a commit of these writes. It is named for their tables, or for those of their effects.
func CommitOf(writes []*Write) event.Point {
	site := event.StoreCommit
	if slices.ContainsFunc(writes, (*Write).isEffect) {
		site = event.EffectCommit
	}
	var tables []string
	for _, w := range writes {
		if site == event.StoreCommit || w.isEffect() {
			tables = append(tables, w.call.Request.Table)
		}
	}
	slices.Sort(tables)
	return event.Point{Site: site, Name: event.CommitPrefix + strings.Join(slices.Compact(tables), ", ")}
}

// Task is the one that the write was made for, if that is known.
func (w *Write) Task() string { return w.call.Task }

func (w *Write) isEffect() bool { return w.call.Request.Peer == event.Tool }

// Answer ends the call with the store's result, as JSON. An error that no fault has led to is part of a good run.
func (w *Write) Answer(result []byte, isError bool) {
	c := w.call
	c.mu.Lock()
	c.told = event.Reply{Chunks: []event.Chunk{{Data: result}}, Failed: isError && c.link.proxy.Faults.anyFired()}
	c.mu.Unlock()
	c.finish(event.Whole)
}

// Break ends the call with a broken connection.
func (w *Write) Break() { w.call.finish(event.Reset) }

// Revoke says that a write which had been answered was rolled back, or that the agent never heard of its commit.
// After a kill only the first counts, as the next start may well find out what was committed.
func (w *Write) Revoke() {
	if c := w.call; w.isEffect() && c.link.proxy.Faults.anyFired() && (!w.committed || !c.link.IsCut()) {
		c.log(event.Event{Kind: event.KindUpstream, Outcome: &event.Outcome{Revoked: true}})
	}
}

// Land says that the write has been committed. That counts even if the agent has been killed meanwhile.
func (w *Write) Land(change Change) {
	c := w.call
	w.committed = true
	response := upstream.Response{Outcome: event.Outcome{Effect: Shared[tables](c.link).effectOf(&c.Call, change)}}
	if response.Outcome.Effect != "" {
		response.Outcome.Intent = c.Request.Step
	}
	if rule := c.link.proxy.rules.Tool(c.Request); response.Outcome.Effect == event.Undone && rule != nil {
		response.Outcome.Intent = rule.Undoes
	}
	if inspector, ok := c.link.proxy.Upstream.(Inspector); ok && w.isEffect() {
		inspector.Inspect(&c.Call, &response)
	}
	if response.Doubt != nil {
		c.log(event.Event{Kind: event.KindDoubt, Doubt: response.Doubt})
	}
	c.log(event.Event{Kind: event.KindUpstream, Outcome: &response.Outcome})
}

// tables remembers which of the plan's writes a run's stores hold.
type tables struct {
	mu     sync.Mutex
	landed map[[2]string]*landedWrite // by task and step
	fills  map[string]int             // the writes that may have added rows, by table
}

type landedWrite struct {
	*event.Request
	// removed means that rows have since been taken from its table, so that to write it again may only put it back.
	removed bool
	// fills is its table's count when it landed. If that has grown, to remove again may only take back what was added.
	fills int
}

func (t *tables) effectOf(call *upstream.Call, change Change) event.Effect {
	t.mu.Lock()
	defer t.mu.Unlock()
	request, step := call.Request, [2]string{call.Task, call.Request.Step}
	first := t.landed[step]
	switch {
	case request.Class == event.Read: // by the user's word
		return ""
	case change == Uncounted:
		return event.Unknown
	case change == Unchanged && first == nil:
		return ""
	case change == Unchanged:
		return event.Deduplicated
	case request.Class == event.Undo:
		return event.Undone
	}
	// The removal of a file takes all its tables, unless the name stands for many files.
	takesFile := request.InFile() && len(request.Body) == 0
	if request.Removes && (!takesFile || touch.Family(request.Resource) == request.Resource) {
		for key, other := range t.landed {
			other.removed = other.removed ||
				key[0] == call.Task && (other.Table == request.Table || takesFile && other.Resource == request.Resource)
		}
	}
	if t.landed == nil {
		t.landed, t.fills = map[[2]string]*landedWrite{}, map[string]int{}
	}
	if !request.Removes {
		t.fills[request.Table]++
	}
	if request.Step == "" {
		return event.Applied
	}
	t.landed[step] = &landedWrite{Request: request, fills: t.fills[request.Table]}
	switch {
	case first == nil:
	case request.Removes && !takesFile && first.fills == t.fills[request.Table]:
		// The first one's rows were gone, so these are others.
	case request.Removes && !takesFile, first.removed, request.Sole, match.Idempotent(first.Request, request):
		return event.Deduplicated
	}
	return event.Applied
}
