package runner

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/history"
)

// quietTime is how long after its last answer a task that was only accepted is taken to have ended.
const quietTime = 2 * time.Second

// An openTask has stand-ins of its own, and has not settled.
type openTask struct {
	Task
	standIns StandIns
	progress
}

// progress is what the queue needs of a task's history, copied out so that it can be read without the log's lock.
type progress struct {
	open          bool
	stored, ended bool // by the agent's own reports
	calls         int  // that have had no reply
	// answered means that the model has had its last word, and active is when a call last ended.
	answered bool
	active   time.Duration
	exit     event.Exit // of its latest start
	issued   []string   // the ids of the tool calls that the model has asked for
}

// concluded reports whether the model has had its last word, and all has been quiet since.
func (p progress) concluded(now time.Duration) bool {
	return p.answered && p.calls == 0 && now-p.active >= quietTime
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
	t.open = true
	o.byID[t.ID] = t
	o.latest = t
}

// progressOf is zero for a task that is not open.
func (o *openTasks) progressOf(task string) progress {
	o.mu.Lock()
	defer o.mu.Unlock()
	if t := o.byID[task]; t != nil {
		return t.progress
	}
	return progress{}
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

// observe takes an event that the history already holds.
func (o *openTasks) observe(h *history.History, e *event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := o.byID[e.Task]
	if t == nil {
		return
	}
	t.standIns.Observe(e)
	switch call := h.Current.Call; {
	case e.Request != nil && call != nil:
		t.calls++
		t.answered = t.answered && e.Request.Peer != event.Model
	case e.Reply != nil && call != nil:
		t.calls--
		t.active = e.At
		if answer := e.Reply.Answer; answer != nil && !e.Reply.Failed {
			t.answered = t.answered || len(answer.Calls) == 0
			for _, asked := range answer.Calls {
				t.issued = append(t.issued, asked.ID)
			}
		}
	case e.Report != nil:
		t.stored = t.stored || e.Report.Name == event.Lease
		t.ended = h.Task(t.ID).End != nil
	case e.Exit != nil:
		t.exit = *e.Exit
	case e.Kind == event.KindSettled:
		delete(o.byID, t.ID)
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
