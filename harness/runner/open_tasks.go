package runner

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// An openTask has arrived, and has not settled.
type openTask struct {
	Task
	// awaitsReconcile means that the agent has stored it and left it unfinished.
	awaitsReconcile atomic.Bool
	// alone means that its neighbour is being held in a call.
	alone atomic.Bool
	// settled is closed when it settles while the run goes on.
	settled chan struct{}
	// The rest is set only if an [Admitter] made its stand-ins.
	standIns StandIns
	history  *history.Task // to be read with the log locked
	issued   []string      // the ids of the tool calls that the model has asked for
}

// openTasks holds a run's. For an [Admitter] it is also the upstream, which leads each call to its task's stand-ins.
type openTasks struct {
	mu     sync.Mutex
	byID   map[string]*openTask
	latest *openTask
	// byAlias has the ids of all tasks that have had one.
	byAlias      map[string]string
	aliasLengths []int
	// shared answers for the tasks that have no stand-ins of their own. It is nil if all have.
	shared proxy.Upstream
}

func (o *openTasks) add(t *openTask) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byID == nil {
		o.byID, o.byAlias = map[string]*openTask{}, map[string]string{}
	}
	o.byID[t.ID] = t
	o.latest = t
	if t.Alias != "" {
		o.byAlias[t.Alias] = t.ID
		if !slices.Contains(o.aliasLengths, len(t.Alias)) {
			o.aliasLengths = append(o.aliasLengths, len(t.Alias))
		}
	}
}

func (o *openTasks) remove(task string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.byID, task)
}

// get returns nil for a task that is not open.
func (o *openTasks) get(task string) *openTask {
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
func (o *openTasks) all() (tasks []*openTask) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(o.byID)) {
		tasks = append(tasks, o.byID[id])
	}
	return tasks
}

// observe takes an event that the history already holds.
func (o *openTasks) observe(h *history.History, e *event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.byID[e.Task]
	if t == nil || t.standIns == nil {
		return
	}
	t.standIns.Observe(e)
	if e.Kind == event.KindTask {
		t.history = h.Task(t.ID)
	} else if e.Reply != nil && e.Reply.Answer != nil && !e.Reply.Failed {
		for _, asked := range e.Reply.Answer.Calls {
			t.issued = append(t.issued, asked.ID)
		}
	}
}

// serving returns the stand-ins that answer a call, or nil. Any will do for a
// service's own housekeeping, such as an MCP handshake.
func (o *openTasks) serving(call *upstream.Call) proxy.Upstream {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.byID[call.Task]
	if class := call.Request.Class; call.Task == "" && (class == event.Protocol || class == event.Listen) {
		t = o.latest
	}
	switch {
	case t != nil && t.standIns != nil:
		return t.standIns
	case t == nil && taskID().MatchString(call.Task):
		return nil // it had its own
	}
	return o.shared
}

// Locate names the call's place in its task's plan.
func (o *openTasks) Locate(call *upstream.Call) {
	if standIns := o.serving(call); standIns != nil {
		standIns.Locate(call)
	}
}

// Inspect has the task's stand-ins look at a write to a store.
func (o *openTasks) Inspect(call *upstream.Call, response *upstream.Response) {
	if inspector, ok := o.serving(call).(proxy.Inspector); ok {
		inspector.Inspect(call, response)
	}
}

// Serve has the task's stand-ins carry out a call.
func (o *openTasks) Serve(call *upstream.Call) upstream.Response {
	if standIns := o.serving(call); standIns != nil {
		return standIns.Serve(call)
	}
	if call.Request.Peer == event.Telemetry {
		return upstream.Response{Reply: event.Reply{Status: http.StatusOK}}
	}
	doubt := &event.Doubt{
		Code: event.CodeUnknownTask, Subject: call.Request.Name,
		Reason: fmt.Sprintf("mishap could not tell which task %s belongs to", call.Request.Name), Voids: true,
		Remedy: "Set drill.id to a recorded value that reaches this call, such as an order's number, and put {task} " +
			"in drill.request if there is one. Or have the agent pass on the X-Agent-Run header of its request.",
	}
	if call.Task != "" {
		doubt.Code = event.CodeCallAfterTask
		doubt.Reason = fmt.Sprintf("%s was sent for a task that had already ended", call.Request.Name)
		doubt.Remedy = "A service that goes on working after it has answered must answer 202. " +
			"A worker's submit line must wait until all of the work is done, or not at all."
	}
	return upstream.Response{Reply: event.Reply{Status: http.StatusBadRequest}, Doubt: doubt}
}
