package process

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process/internal/caller"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// The default rates, in tasks a second. A process is costly to start.
const (
	processRate = 0.5
	serviceRate = 2
)

// DrillCase returns the case that puts the agent under load: a process for
// each task or, given a request or a recording of some, one long-running service.
//
// In commands, in the values of Env and in the request, {task} and {tenant}
// stand for those of the task; for a service, {port} is where it must listen.
func DrillCase(name string, standIns *standins.PerTask, o Options, request *Request) (runner.Case, error) {
	o.Warp, o.Verify = 0, nil // that command knows the state after the one recorded task
	header := standIns.Header
	rate := processRate
	script := caller.FromRecording(header.Recording)
	serves := request != nil || len(script) > 0
	o.RealTime = o.RealTime || !serves // processes that overlap must share the real clock
	if serves {
		rate = serviceRate
		o.Resume = nil
	}
	submitted := submissionOf(header.Recording)
	if request != nil && len(script) == 0 {
		header.Rules.Success = tape.Success{} // it is for the output of the script that was recorded
	}
	a, c, err := offline(name, header, o)
	c.Budget.Rate = rate
	c.Open = func(run *runner.Run) (runner.Target, error) {
		r, err := a.open(run)
		if err != nil {
			return nil, err
		}
		r.releaseCore()
		if submitted != nil && request == nil {
			return drilledWorker{newWorkerTarget(run, r, submitted), standIns}, nil
		}
		if serves {
			t := newServiceTarget(run, r, script)
			if request != nil {
				t.scriptFor = request.scriptFor
			}
			return drilledService{t, standIns}, nil
		}
		t := &taskRuns{Admitter: standIns, base: r}
		t.OneShot = runner.OneShot{Run: run, Launch: t.launch}
		return t, nil
	}
	return c, err
}

// A drilledService has stand-ins for each task.
type drilledService struct {
	*serviceTarget
	runner.Admitter
}

// A drilledWorker has them too.
type drilledWorker struct {
	*workerTarget
	runner.Admitter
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

func marksOf(task runner.Task) *strings.Replacer {
	return strings.NewReplacer("{task}", task.Name(), "{tenant}", task.Job.Tenant)
}

// taskRuns gives each task a folder of its own, which begins as the set-up command left the first.
type taskRuns struct {
	runner.OneShot
	runner.Admitter
	base *run
	runs sync.Map // by task
}

func (t *taskRuns) launch(start *runner.Start) (event.Exit, error) {
	task := start.Tasks[0]
	if r, ok := t.runs.Load(task.ID); ok {
		return r.(*run).launch(start)
	}
	named := environment{"MISHAP_TASK": task.Name(), "MISHAP_TENANT": task.Job.Tenant}
	r := t.base.sibling(t.base.with(marksOf(task), named))
	r.task = task.ID
	t.runs.Store(task.ID, r)
	err := r.makeScratch()
	if err == nil {
		err = os.CopyFS(r.path("run"), os.DirFS(t.base.path("run")))
	}
	if err != nil {
		return event.Exit{}, err
	}
	return r.launch(start)
}

// sibling returns a run that shares this one's clock and files, for one task or one process of a service.
func (r *run) sibling(a *agent) *run {
	return &run{
		agent: a, proxy: r.proxy, root: r.root, view: r.view, folder: r.folder, store: r.store, callers: r.callers,
		relayed: r.relayed, fileWrites: r.fileWrites, releaseCore: func() {}, sharesClock: true, warm: r.warm,
	}
}

func (t *taskRuns) Finish(task string) error {
	found, ok := t.runs.LoadAndDelete(task)
	if !ok {
		return nil
	}
	r := found.(*run)
	defer r.close()
	if err := r.check(t.Run.Context); err != nil && t.Run.Context.Err() == nil {
		r.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Task: task, Doubt: &event.Doubt{
			Code:   event.CodeCheckNotRun,
			Reason: "the check command could not be run: " + err.Error(),
		}})
	}
	return nil
}

func (t *taskRuns) Stop() {
	for _, r := range t.runs.Range {
		r.(*run).close()
	}
	t.base.close()
}
