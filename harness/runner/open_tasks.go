package runner

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

// quietTime is how long after its last answer a task that was only accepted is taken to have ended.
const quietTime = 2 * time.Second

// An openTask has stand-ins of its own, and has not settled. Of a nil one, nothing is known.
type openTask struct {
	Task
	standIns StandIns
	exit     event.Exit // of its latest start

	// stored and ended are the agent's own reports.
	stored, ended atomic.Bool
	open          []int        // calls, for the observer alone
	calls         atomic.Int64 // their number
	// answered is when the model gave its last word, or 0 if it has been asked since.
	answered, active atomic.Int64
	issued           []string // the ids of the tool calls that the model has asked for
}

func (t *openTask) isStored() bool  { return t != nil && t.stored.Load() }
func (t *openTask) hasEnded() bool  { return t != nil && t.ended.Load() }
func (t *openTask) isCalling() bool { return t != nil && t.calls.Load() > 0 }

// concluded reports whether the model has had its last word, and all has been quiet since.
func (t *openTask) concluded(now time.Duration) bool {
	return t.answered.Load() != 0 && t.calls.Load() == 0 && now-time.Duration(t.active.Load()) >= quietTime
}

// openTasks is the upstream that leads each call to its task's own stand-ins.
type openTasks struct {
	mu     sync.Mutex
	byID   map[string]*openTask
	latest *openTask
}

func (o *openTasks) add(t *openTask) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byID == nil {
		o.byID = map[string]*openTask{}
	}
	o.byID[t.ID] = t
	o.latest = t
}

func (o *openTasks) find(task string) *openTask {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byID[task]
}

func (o *openTasks) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.byID)
}

// all lists the tasks in the order of their arrival.
func (o *openTasks) all() (tasks []Task) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(o.byID)) {
		tasks = append(tasks, o.byID[id].Task)
	}
	return tasks
}

func (o *openTasks) observe(e *event.Event) {
	t := o.find(e.Task)
	if t == nil {
		return
	}
	t.standIns.Observe(e)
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
		o.replied(t, e)
	case event.KindReport:
		t.stored.CompareAndSwap(false, e.Report.Name == event.Lease)
		t.ended.CompareAndSwap(false, e.Report.Name == event.End)
	case event.KindExit:
		t.exit = *e.Exit
	case event.KindSettled:
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.byID, t.ID)
	}
}

func (o *openTasks) replied(t *openTask, e *event.Event) {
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
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, call := range answer.Calls {
		if call.ID != "" {
			t.issued = append(t.issued, call.ID)
		}
	}
}

// serving returns the task whose stand-ins answer a call. Any will do for a
// service's own housekeeping, such as an MCP handshake.
func (o *openTasks) serving(call *upstream.Call) *openTask {
	o.mu.Lock()
	defer o.mu.Unlock()
	if class := call.Request.Class; call.Task == "" && (class == event.Protocol || class == event.Listen) {
		return o.latest
	}
	return o.byID[call.Task]
}

// Locate names the call's place in its task's plan.
func (o *openTasks) Locate(call *upstream.Call) {
	if t := o.serving(call); t != nil {
		t.standIns.Locate(call)
	}
}

// Serve has the task's stand-ins carry out a call.
func (o *openTasks) Serve(call *upstream.Call) upstream.Response {
	if t := o.serving(call); t != nil {
		return t.standIns.Serve(call)
	}
	if call.Request.Peer == event.Telemetry {
		return upstream.Response{Reply: event.Reply{Status: http.StatusOK}}
	}
	doubt := &event.Doubt{
		Code: event.CodeUnknownTask, Subject: call.Request.Name,
		Reason: fmt.Sprintf("mishap could not tell which task %s belongs to", call.Request.Name), Voids: true,
		Remedy: "Put {task} in the request that starts a task, where it will reach this call, " +
			"or have the agent send the task's id as X-Agent-Run.",
	}
	if call.Task != "" {
		doubt.Code = event.CodeCallAfterTask
		doubt.Reason = fmt.Sprintf("%s was sent for a task that had already ended", call.Request.Name)
		doubt.Remedy = "A service that goes on working after it has answered must answer 202."
	}
	return upstream.Response{Reply: event.Reply{Status: http.StatusBadRequest}, Doubt: doubt}
}
