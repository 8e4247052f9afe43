package process

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// The default rates, in tasks a second. A process is costly to start.
const (
	processRate = 0.5
	serviceRate = 2
)

// DrillCase returns the case that puts the agent under load: a process for
// each task or, given a request, one long-running service.
//
// In commands, in the values of Env and in the request, {task} and {tenant}
// stand for those of the task; for a service, {port} is where it must listen.
func DrillCase(name string, standIns *harness.TaskStandIns, o Options, request *Request) (harness.Case, error) {
	o.RealTime, o.Warp = true, 0 // tasks overlap, so they share the real clock
	header := standIns.Header
	load := &harness.Load{Kinds: 1, Job: standIns.Job, Rate: processRate, Redelivers: slices.Contains(o.Offers, "redeliver")}
	if request != nil {
		load.Rate, o.Resume, header.Rules.Success = serviceRate, nil, tape.Success{} // its output is about no one task
	}
	a, c, err := offline(name, header, o)
	c.Load = load
	c.Open = func(run *harness.Run) (*harness.Stage, error) {
		r, err := a.open(run.Context, run.Proxy, false)
		if err != nil {
			return nil, err
		}
		r.leaveCore()
		stage := &harness.Stage{Live: a.live, Close: r.close, Floor: harness.Floor{World: standIns.World}}
		if request != nil {
			s := newServer(r, request)
			stage.Launch, stage.Floor.Workers, stage.Floor.Send = s.launch, 1, s.send
		} else {
			t := &taskRuns{base: r, ctx: run.Context}
			stage.Launch, stage.Floor.Forget, stage.Close = t.launch, t.finish, t.close
		}
		return stage, nil
	}
	return c, err
}

// with returns the agent with marks filled in, and more variables.
func (a *agent) with(marks *strings.Replacer, more environment) *agent {
	filled := *a
	for _, argv := range []*[]string{&filled.Argv, &filled.Resume, &filled.Check} {
		*argv = slices.Clone(*argv)
		for i, arg := range *argv {
			(*argv)[i] = marks.Replace(arg)
		}
	}
	for _, env := range []*environment{&filled.own, &filled.safe} {
		*env = maps.Clone(*env)
		maps.Copy(*env, more)
		for name, value := range a.Env {
			if filledIn := marks.Replace(value); filledIn != value {
				(*env)[name] = filledIn
			}
		}
	}
	return &filled
}

func marksOf(task harness.Task) *strings.Replacer {
	return strings.NewReplacer("{task}", task.ID, "{tenant}", task.Job.Tenant)
}

// taskRuns gives each task a folder of its own, which begins as the set-up command left the first.
type taskRuns struct {
	base *run
	ctx  context.Context
	runs sync.Map // by task
}

func (t *taskRuns) launch(start *harness.Start) (event.Exit, error) {
	task := start.Tasks[0]
	if r, ok := t.runs.Load(task.ID); ok {
		return r.(*run).launch(start)
	}
	r := t.base.beside(t.base.with(marksOf(task), environment{"MISHAP_TASK": task.ID, "MISHAP_TENANT": task.Job.Tenant}))
	r.task = task.ID
	t.runs.Store(task.ID, r)
	err := r.furnish()
	if err == nil {
		err = os.CopyFS(r.path("run"), os.DirFS(t.base.path("run")))
	}
	if err != nil {
		return event.Exit{}, err
	}
	return r.launch(start)
}

// beside returns a run on the same clock. It is never alone on it, so it never stops it.
func (r *run) beside(a *agent) *run {
	other := &run{agent: a, proxy: r.proxy, root: r.root, view: r.view, folder: r.folder, leaveCore: func() {}}
	other.alive.Store(1)
	return other
}

func (t *taskRuns) finish(task string) {
	found, ok := t.runs.LoadAndDelete(task)
	if !ok {
		return
	}
	r := found.(*run)
	defer r.close()
	if err := r.check(t.ctx); err != nil && t.ctx.Err() == nil {
		r.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Task: task, Doubt: &event.Doubt{
			Code:   event.CodeCheckNotRun,
			Reason: "the check command could not be run: " + err.Error(),
		}})
	}
}

func (t *taskRuns) close() {
	for _, r := range t.runs.Range {
		r.(*run).close()
	}
	t.base.close()
}
