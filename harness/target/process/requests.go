package process

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process/internal/caller"
	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Request starts a task on a long-running service, in place of the recorded ones.
type Request struct {
	Method  string // POST by default
	Path    string
	Headers map[string]string
	Body    string
}

func (r Request) message() *event.Message {
	m := &event.Message{N: 1, Method: cmp.Or(r.Method, http.MethodPost), Path: r.Path, Text: r.Body}
	m.Header = http.Header{"Content-Type": {"application/json"}}
	for name, value := range r.Headers {
		m.Header.Set(name, value)
	}
	return m
}

// scriptFor fills in the request's marks.
func (r Request) scriptFor(task runner.Task) caller.Script {
	marks := marksOf(task)
	filled := Request{Method: r.Method, Path: marks.Replace(r.Path), Body: marks.Replace(r.Body)}
	filled.Headers = map[string]string{}
	for name, value := range r.Headers {
		filled.Headers[name] = marks.Replace(value)
	}
	return caller.Script{{Request: *filled.message()}}
}

// Subject guesses the value that names the task in a service's recording, or in
// a worker's submit line. It is empty for any other agent.
func Subject(recorded []event.Event, submit string) string {
	if Works(recorded) {
		return caller.Script{{Request: *submitMessage(submit)}}.Subject(recorded)
	}
	return caller.FromRecording(recorded).Subject(recorded)
}

// Recaster is for [standins.Set]: a service's calls may carry the ids that its caller made up.
func Recaster(recorded []event.Event) func(subject string) standins.Recast {
	script := caller.FromRecording(recorded)
	return func(subject string) standins.Recast { return script.Recaster(recorded, subject) }
}

// Serves reports whether a recording is that of a service.
func Serves(recorded []event.Event) bool { return len(caller.FromRecording(recorded)) > 0 }

// A serviceTarget is a user's service, and the caller who gives it each task.
type serviceTarget struct {
	runner.Service
	server   *Server
	activity *activity
	// scriptFor returns a task's requests.
	scriptFor func(runner.Task) caller.Script
	// wall bounds the wait for each answer, and for the quiet after it.
	wall time.Duration
	// conversations holds where each task stands, for when it is delivered again.
	conversations sync.Map
	interruptions interruptions
}

// newServiceTarget sends the recorded requests. A task other than the recorded one is a copy.
func newServiceTarget(of *runner.Run, r *run, recorded caller.Script) *serviceTarget {
	t := &serviceTarget{server: newServer(r), activity: watchActivity(of), wall: runner.NoWall}
	if len(recorded) > 0 {
		t.server.recordedPort = recorded[0].Request.Port
	}
	t.scriptFor = func(task runner.Task) caller.Script {
		if task.ID == runner.MainTask {
			return recorded
		}
		return recorded.CopyFor(task)
	}
	t.Service = runner.Service{
		Run: of, Processes: 1, Downtime: t.server.downtime,
		Launch: func(start *runner.Start) (event.Exit, error) { return t.server.Launch(start, nil) },
	}
	return t
}

func (t *serviceTarget) Stop() { t.server.base.close() }

func (t *serviceTarget) AwaitReady() {
	if _, conn, err := t.server.connect(t.Run.Context); err == nil {
		_ = conn.Close()
	}
}

func (t *serviceTarget) Finish(task string) error {
	t.conversations.Delete(task)
	if task != runner.MainTask {
		return nil // the check command is about a whole run
	}
	return t.server.base.check(t.Run.Context)
}

// Call sends a task's requests, from where an earlier delivery left off, until one fails or all have been answered.
func (t *serviceTarget) Call(cause event.Cause, task runner.Task) runner.Receipt {
	c := caller.Conversation{Script: t.scriptFor(task)}
	if earlier, ok := t.conversations.Load(task.ID); ok {
		c = earlier.(caller.Conversation)
	}
	for refusal := new(refusedTurn); ; {
		t.conversations.Store(task.ID, c)
		p := &playing{serviceTarget: t, task: task, cause: cause, refusal: refusal, Conversation: c}
		receipt, move := p.play()
		switch {
		case move == caller.Proceed:
			c, cause, refusal = p.Next(receipt.Claim), event.First, new(refusedTurn)
		case move == caller.Retry && p.awaitRetry():
			cause = event.Redelivery
		default:
			return receipt
		}
	}
}

// isWarmingUp reports whether an answer may only mean that the service listens before it is ready.
func (t *serviceTarget) isWarmingUp(task string, status int) bool {
	return status == http.StatusServiceUnavailable && task == runner.MainTask && !t.server.faulted.Load() &&
		!t.activity.hasCalled(task)
}

func (t *serviceTarget) log(e event.Event) { t.Run.Proxy.Log.Append(e) }

// watch stops a start at the wall, unless it is released first. The context ends when the start does.
// A try has no wall but the time to converge: a restart would clear away what it is looking for.
func (t *serviceTarget) watch(i *instance, task runner.Task) (_ context.Context, release func()) {
	ctx, release := context.WithCancel(t.Run.Context)
	go func() {
		select {
		case <-i.ended:
			release()
		case <-ctx.Done():
		}
	}()
	if t.wall == runner.NoWall || task.ID != runner.MainTask && task.Job.Beside == nil {
		return ctx, release
	}
	began, excusedBefore := t.Run.Proxy.Clock.Now(), i.excused.Load()
	excused := func() time.Duration { // the wall begins anew after a freeze
		return max(t.activity.awake()-began, 0) + time.Duration(i.excused.Load()-excusedBefore)
	}
	t.Run.WatchWall(ctx, t.wall, excused, i.Expire)
	return ctx, release
}

// lose says what becomes of a request whose service died with it. It is sent again only if the service
// can tell that it is the same one, or the user says that callers do so. A scenario's service that crashed
// or hung would only do so again.
func (t *serviceTarget) lose(i *instance, c caller.Conversation) runner.Receipt {
	fair := c.Polls() || t.mayRepeat(c)
	return runner.Receipt{Lost: fair && (!t.server.alone || i.killed.Load())}
}

// doubtFailure doubts a scenario's run in which a request fails that was recorded to succeed, with no fault to blame.
func (t *serviceTarget) doubtFailure(task string, step *caller.Step, claim *event.Claim) {
	if task != runner.MainTask || t.server.faulted.Load() || claim.State != event.ClaimFailed ||
		step.Recorded == nil || step.Recorded.State == event.ClaimFailed {
		return
	}
	name := step.Request.Method + " " + step.Request.Path
	t.log(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
		Code: event.CodeRequestFailed, Subject: name, Voids: true,
		Reason: fmt.Sprintf("with no fault, the service failed %s (%d): %s", name, claim.Status,
			event.Shorten(answers.Read(claim.Status, claim.Answer).Problem, 200)),
		Remedy: "If the service has changed, record it again. If it checks who calls, have it read the caller's " +
			"secret from a variable, which offline holds the same placeholder as the request.",
	}})
}
