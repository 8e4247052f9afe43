package harness

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

// A ticket is a task that has not settled, and what its events have shown.
type ticket struct {
	Task
	world World
	exit  event.Exit // of its latest start

	// stored and ended are the agent's own reports.
	stored, ended atomic.Bool
	open          []int        // calls, for the observer alone
	calls         atomic.Int64 // their number
	// answered is when the model gave its last word, or 0 if it has been asked since.
	answered, active atomic.Int64
	issued           []string // the ids of the tool calls that the model has asked for
}

// concluded reports whether the model has had its last word, and all has been quiet since.
func (t *ticket) concluded(now time.Duration) bool {
	return t.answered.Load() != 0 && t.calls.Load() == 0 && now-time.Duration(t.active.Load()) >= quietTime
}

// worlds gives each task stand-ins of its own.
type worlds struct {
	mu      sync.Mutex
	tickets map[string]*ticket
	latest  *ticket
}

func newWorlds() *worlds { return &worlds{tickets: map[string]*ticket{}} }

func (w *worlds) add(t *ticket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tickets[t.ID], w.latest = t, t
}

func (w *worlds) find(task string) *ticket {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tickets[task]
}

func (w *worlds) open() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.tickets)
}

func (w *worlds) observe(e *event.Event) {
	t := w.find(e.Task)
	if t == nil {
		return
	}
	t.world.Observe(e)
	switch e.Kind {
	case event.KindRequest:
		if e.Request.Class != event.Listen {
			t.open = append(t.open, e.N)
			t.calls.Add(1)
		}
		if e.Request.Peer == event.Model {
			t.answered.Store(0)
		}
	case event.KindReply:
		w.replied(t, e)
	case event.KindReport:
		t.stored.CompareAndSwap(false, e.Report.Name == event.Lease)
		t.ended.CompareAndSwap(false, e.Report.Name == event.End)
	case event.KindSettled:
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.tickets, t.ID)
	}
}

func (w *worlds) replied(t *ticket, e *event.Event) {
	t.open = slices.DeleteFunc(t.open, func(n int) bool { return n == e.Call })
	t.calls.Store(int64(len(t.open)))
	t.active.Store(int64(e.At))
	answer := e.Reply.Answer
	if answer == nil || e.Reply.Failed {
		return
	}
	if len(answer.Calls) == 0 {
		t.answered.Store(int64(e.At))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, call := range answer.Calls {
		if call.ID != "" {
			t.issued = append(t.issued, call.ID)
		}
	}
}

// serving returns the ticket whose stand-ins answer a call. Any will do for a
// service's own housekeeping, such as an MCP handshake.
func (w *worlds) serving(call *upstream.Call) *ticket {
	w.mu.Lock()
	defer w.mu.Unlock()
	if class := call.Request.Class; call.Task == "" && (class == event.Protocol || class == event.Listen) {
		return w.latest
	}
	return w.tickets[call.Task]
}

// Locate names the call's place in its task's plan.
func (w *worlds) Locate(call *upstream.Call) {
	if t := w.serving(call); t != nil {
		t.world.Locate(call)
	}
}

// Serve has the task's stand-ins carry out a call.
func (w *worlds) Serve(call *upstream.Call) upstream.Response {
	if t := w.serving(call); t != nil {
		return t.world.Serve(call)
	}
	if call.Request.Peer == event.Telemetry {
		return upstream.Response{Reply: event.Reply{Status: http.StatusOK}}
	}
	doubt := &event.Doubt{
		Code: event.CodeUnknownTask, Subject: call.Request.Name,
		Reason: fmt.Sprintf("mishap could not tell which task %s belongs to", call.Request.Name), Voids: true,
		Remedy: "Put {task} in the request that starts a task, where it will reach this call, or have the agent send the task's id as X-Agent-Run.",
	}
	if call.Task != "" {
		doubt.Code = event.CodeCallAfterTask
		doubt.Reason = fmt.Sprintf("%s was sent for a task that had already ended", call.Request.Name)
		doubt.Remedy = "A service that goes on working after it has answered must answer 202."
	}
	return upstream.Response{Reply: event.Reply{Status: http.StatusBadRequest}, Doubt: doubt}
}
