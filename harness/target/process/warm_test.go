package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
)

// orders is a shop that answers with code, for testdata/warm/agent.py to run.
type orders struct {
	echo
	code string
}

func (o orders) Serve(*upstream.Call) upstream.Response {
	return upstream.Response{Reply: event.Reply{Status: http.StatusOK, Chunks: []event.Chunk{{Data: []byte(o.code + "\n")}}}}
}

// A warmAgent is a case whose baseline has been witnessed.
type warmAgent struct {
	runner.Case
	code  string
	ready bool
}

func warmFolder(t *testing.T) string {
	t.Helper()
	need(t, "python3")
	if !Watches() {
		t.Skip("warm starts need a supervisor")
	}
	dir := realPath(t.TempDir())
	if err := os.CopyFS(dir, os.DirFS("testdata/warm")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func openWarm(ctx context.Context, o Options) (a *warmAgent, baseline events, err error) {
	if o.Argv == nil {
		o.Argv = []string{"python3", "agent.py"}
	}
	if o.Env == nil {
		o.Env = map[string]string{}
	}
	o.Env["PYTHONPATH"], o.Patient = o.Dir+"/site-packages", true
	a = &warmAgent{}
	a.Case, err = Case("test", shopHeader, func(*runner.Run) (proxy.Upstream, error) { return orders{code: a.code}, nil }, o)
	if err != nil {
		return nil, nil, err
	}
	baseline = a.run(ctx, runner.Options{Baseline: true}, "")
	a.ready = a.Warmer.Prepare(ctx)
	return a, baseline, nil
}

func newWarmAgent(t *testing.T, o Options) *warmAgent {
	t.Helper()
	a, baseline, err := openWarm(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	if exit := baseline.exit(t); exit.Code != 0 {
		t.Fatalf("the baseline failed: %+v", exit)
	}
	return a
}

func (a *warmAgent) run(ctx context.Context, o runner.Options, code string, faults ...fault.Rule) (seen events) {
	var script runner.Scenario
	for _, rule := range faults {
		script.Faults = append(script.Faults, fault.Find(rule.Fault).Place(rule))
	}
	a.code, o.Wall = code, time.Minute
	o.Observers = append(o.Observers, func(e *event.Event) { seen = append(seen, e) })
	runner.Play(ctx, &a.Case, script, o)
	return seen
}

// warm makes a run, and fails unless its last start was forked.
func (a *warmAgent) warm(t *testing.T, code string, faults ...fault.Rule) events {
	t.Helper()
	if !a.ready {
		t.Fatalf("there is no template: %s", a.Warmer.Obstacle())
	}
	run := a.run(t.Context(), runner.Options{Warm: true}, code, faults...)
	if exit := run.exit(t); !strings.Contains(exit.Stdout, "warm\n") {
		t.Fatalf("the start was not warm: %s\n%+v\n%s", a.Warmer.Obstacle(), exit, run.doubts())
	}
	return run
}

// matchesCold compares all that a tape shows of how a warm start and a cold one end. It returns that.
func (a *warmAgent) matchesCold(t *testing.T, code string, faults ...fault.Rule) string {
	t.Helper()
	describe := func(run events) string {
		text := fmt.Sprintf("%+v, doubts: %s", *run.exit(t), run.codes())
		for _, e := range run.of(event.KindOrphan) {
			text += ", orphan: " + e.Text
		}
		return strings.Replace(text, "cold\n", "warm\n", 1)
	}
	warm := describe(a.warm(t, code, faults...))
	equal(t, warm, describe(a.run(t.Context(), runner.Options{}, code, faults...)))
	return warm
}

var sigtermOnSecondCall = fault.Rule{Fault: "sigterm", On: fault.OnCall, Nth: 2}

func TestAWarmStartIsLikeAColdOne(t *testing.T) {
	t.Parallel()
	dir := warmFolder(t)
	a := newWarmAgent(t, Options{Dir: dir, Argv: []string{"python3", "agent.py", "one", "{run_dir}"}, NoRestart: true})
	a.warm(t, `open("first", "w")`) // after a first write, runs are shown what they have written
	for name, c := range map[string]struct{ code, want string }{
		"surroundings": {`import sys, atexit
atexit.register(print, "at exit")
print(__name__, __file__, sys.argv[:2], sys.path[0], os.getcwd(), repr(sys.stdin.read()), os.getpgrp() == os.getpid())
print(len(os.listdir("/proc/self/fd")), sys.argv[2] == sys.orig_argv[-1] == os.environ["MISHAP_RUN_DIR"])
print(sorted(os.environ.keys() - {"MISHAP_WARM"}))
sys.exit(7)`, "Code:7"},
		"uncaught error":   {`raise KeyError("lost")`, "Crash:KeyError"},
		"death by signal":  {`os.kill(os.getpid(), 10)`, "Code:138"},
		"an unclosed file": {`slow.registry.append(lambda: 0); out = open(os.dup(1), "w"); out.write("flushed")`, "flushed"},
		"a plain exit":     {`import sys; sys.exit(5)`, "Code:5"},
		"a raised exit":    {`raise SystemExit("no luck")`, "no luck"},
		"a caught exit":    {"try: raise SystemExit(3)\nexcept SystemExit as e: print(e.code)", "Code:0"},
		"a finalizer":      {"class Note:\n def __del__(self): print('finalized')\nslow.registry.append(Note())", "finalized"},
		"a generator":      {"def steps():\n try: yield\n finally: print('closed')\nkept = steps(); next(kept)", "closed"},
		"an orphan":        {`import subprocess; subprocess.Popen(["sleep", "600"], start_new_session=True)`, "orphan: sleep 600"},
		"the sandbox": {`import socket, subprocess
open("agent.py", "w").write("changed"); print(open("agent.py").read())
print(socket.socket().connect_ex(("127.0.0.1", 9)), socket.if_nameindex())
child = subprocess.Popen(["sleep", "600"]); child.terminate(); print(child.wait())
print([line for line in open("/proc/self/status") if line.startswith("Cap")], open("/proc/self/uid_map").read())`,
			"refused-connection"},
	} {
		t.Run(name, func(t *testing.T) { contains(t, a.matchesCold(t, c.code), c.want) })
	}
	t.Run("SIGTERM", func(t *testing.T) {
		const code = `import signal, sys; signal.signal(15, lambda *_: os._exit(3)); slow.get(); signal.pause()`
		contains(t, a.matchesCold(t, code, sigtermOnSecondCall), "Code:3")
	})
	t.Run("nothing is left for the next run", func(t *testing.T) {
		equal(t, a.warm(t, `print(slow.registry, open("agent.py").read(3))`).output(t), "warm\n"+`[] """`)
	})
}

func TestNoTwoProcessesOfARunShareASeed(t *testing.T) {
	t.Parallel()
	const code = `import random; print(os.getpid(), hash("key"), slow.SESSION, slow.IMPORTED_BY, random.random(), slow.STARTED, flush=True)
slow.get()`
	env := map[string]string{"PYTHONHASHSEED": "random"}
	// differ compares the first so many words that each process has printed, and returns those of the first.
	differ := func(t *testing.T, run events, words int, want string) []string {
		var output string
		for _, e := range run.of(event.KindExit) {
			output += e.Exit.Stdout
		}
		printed := slices.Collect(slices.Chunk(strings.Fields(output), 7))
		var starts []string
		for n, process := range printed {
			starts = append(starts, process[0])
			for _, earlier := range printed[:n] {
				for i := 1; i < len(process) && i <= words; i++ {
					if process[i] == earlier[i] {
						t.Errorf("two have %s: %v", process[i], printed)
					}
				}
			}
		}
		equal(t, strings.Join(starts, " "), want)
		return printed[0]
	}
	kill := func(nth int) fault.Rule { return fault.Rule{Fault: "kill", On: fault.OnCall, Nth: nth} }
	warm := runner.Options{Warm: true}

	a := newWarmAgent(t, Options{Dir: warmFolder(t), Env: maps.Clone(env)})
	pid, _ := strconv.Atoi(differ(t, a.warm(t, code, kill(2)), 6, "warm warm")[1])
	equal(t, syscall.Kill(pid, 0), error(syscall.ESRCH))
	differ(t, a.run(t.Context(), warm, code, kill(2), kill(4)), 5, "warm warm cold")
	differ(t, a.run(t.Context(), warm, "import time; time.sleep(30)\n"+code, kill(2)), 6, "warm cold")

	a = newWarmAgent(t, Options{Dir: warmFolder(t), Env: env, Argv: shell("python3 agent.py; python3 agent.py")})
	differ(t, a.run(t.Context(), warm, code), 5, "warm cold")
}

func TestWarmStartsServeAModuleBehindAShell(t *testing.T) {
	t.Parallel()
	line := `echo before; ulimit -n 99; MODE=quiet python3 -m agent & wait $!; echo "after $?"`
	a := newWarmAgent(t, Options{Dir: warmFolder(t), Argv: shell(line)})
	const code = `import resource, signal, sys, time
time.sleep(100)  # is skipped, though the shell's child is only the fork's stub
print(os.environ["MODE"], resource.getrlimit(resource.RLIMIT_NOFILE), __spec__.name, signal.getsignal(2) == signal.SIG_IGN)
sys.exit(4)`
	contains(t, a.matchesCold(t, code), "before\nwarm\nquiet (99, 99) agent True\nafter 4")
}

func TestAnImportThatAForkWouldSpoilIsLeftToEachStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, onImport, want string }{
		"thread":                     {"", `import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()`, "thread"},
		"socket":                     {"", `import socket; kept = socket.socket()`, "socket"},
		"per-run variable":           {"", `os.environ["MISHAP_RUN_DIR"]`, "MISHAP_RUN_DIR"},
		"changing setting":           {`os.environ["REGION"] = "eu"; os.environ["REGION"] = "us"`, `os.getenv("REGION")`, "REGION"},
		"overwritten setting":        {`os.environ["REGION"] = "eu"`, `os.environ["REGION"] += "-west"`, "REGION"},
		"per-run setting":            {`os.environ["CACHE"] = os.environ["MISHAP_RUN_DIR"]`, `os.getenv("CACHE")`, "CACHE"},
		"file in the agent's folder": {"", `open("report.txt", "w").close()`, "report.txt"},
		"patch":                      {`import time; time.sleep = print`, "", "time.sleep"},
		"default timeout":            {`import socket; socket.setdefaulttimeout(99)`, "", "default timeout"},
		"setting":                    {`import string; string.digits = "1"`, `import string; KEPT = string.digits`, "string.digits"},
		"setting through a function": {`import logging; logging.root.setLevel(40)`, `import logging; logging.info("")`, "root.level"},
		"setting of a class": {
			`import http.client as h; h.HTTPConnection.debuglevel = -1`, `urllib.request.http.client.HTTPConnection.debuglevel = 0`,
			"HTTPConnection.debuglevel",
		},
		"added item":       {`import urllib.parse as p; p.uses_query.append("x")`, `KEPT = urllib.parse.uses_query[:]`, "uses_query"},
		"signal handler":   {`import signal; signal.signal(15, print)`, `import signal; signal.signal(15, signal.SIG_DFL)`, "signal 15"},
		"call":             {"", `urllib.request.urlopen(os.environ["SHOP_URL"]).close()`, "127.0.0.1"},
		"state":            {`open("state", "w").close()`, `os.path.exists("state")`, "/state"},
		"temporary folder": {"", `import tempfile; tempfile.mkdtemp()`, "temporary"},
		"own code":         {"", `import settings`, "settings.py"},
		"write in the template alone": {
			"", `"mishap_warm.template" in sys.modules and open("settings.py", "w").close()`, "settings.py",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := warmFolder(t)
			equal(t, os.WriteFile(dir+"/settings.py", []byte("\n"), 0o600), nil)
			a := newWarmAgent(t, Options{Dir: dir, Env: map[string]string{"BEFORE_IMPORT": c.before, "ON_IMPORT": c.onImport}})
			equal(t, a.ready, false)
			contains(t, a.Warmer.Obstacle(), c.want)
			kept, _ := os.ReadFile(dir + "/settings.py")
			equal(t, string(kept), "\n")
		})
	}
}

func TestTheImportsBeforeAnObstacleAreStillShared(t *testing.T) {
	t.Parallel()
	dir := warmFolder(t)
	equal(t, os.WriteFile(dir+"/site-packages/opener.py", []byte("import os; PID = os.getpid(); os.pipe()"), 0o600), nil)
	// Neither a variable or a setting that no import reads, nor a file of certificates, is an obstacle.
	a := newWarmAgent(t, Options{Dir: dir, Env: map[string]string{
		"BEFORE_IMPORT": `os.environ["REGION"] = "eu"; import stat; stat.UF_OPAQUE = 0; import slow, opener`,
		"ON_IMPORT":     `ROOTS = os.environ["SSL_CERT_FILE"]`,
	}})
	const code = `print(opener.PID == os.getpid(), open(slow.ROOTS).read() == open(os.environ["SSL_CERT_FILE"]).read())`
	equal(t, a.warm(t, code).output(t), "warm\nTrue True")
}

func TestAnImportGetsTheSettingsThatTheAgentMakesFirst(t *testing.T) {
	t.Parallel()
	a := newWarmAgent(t, Options{Dir: warmFolder(t), Env: map[string]string{
		"BEFORE_IMPORT": `was = os.getenv("REGION"); os.environ["REGION"] = "us" if os.path.exists("moved") else "eu"`,
		"ON_IMPORT":     `REGION = os.environ["REGION"]`,
	}})
	a.warm(t, `open("first", "w")`) // after a first write, runs are shown what they have written
	contains(t, a.matchesCold(t, `print(was, slow.REGION)`), "None eu")

	run := a.run(t.Context(), runner.Options{Warm: true}, `open("moved", "w").close(); slow.get()`,
		fault.Rule{Fault: "kill", On: fault.OnCall, Nth: 2})
	contains(t, run.doubts(), "REGION, which the agent does not set alike")
}

func TestAnImportMayGoThroughAllVariables(t *testing.T) {
	t.Parallel()
	needOwnNetwork(t) // or else the proxy's port differs between runs
	a := newWarmAgent(t, Options{Dir: warmFolder(t), Env: map[string]string{"ON_IMPORT": `ALL = dict(os.environ)`}})
	equal(t, a.warm(t, `print("MISHAP_CRASH_FILE" in slow.ALL)`).output(t), "warm\nFalse")
}

func TestEachRunGetsWhatAPackageSetsUpAtItsFirstUse(t *testing.T) {
	t.Parallel()
	home := realPath(t.TempDir())
	a := newWarmAgent(t, Options{Dir: warmFolder(t), Env: map[string]string{"ON_IMPORT": `import pathlib
key = pathlib.Path("` + home + `/slow/keys/key"); key.parent.mkdir(0o700, parents=True, exist_ok=True)
key.exists() or key.write_text(SESSION); KEY = key.read_text()`}})
	const code = `print(slow.KEY == slow.key.read_text(), oct(slow.key.parent.stat().st_mode), flush=True); slow.get()`
	contains(t, a.matchesCold(t, code), "True 0o40700")
	restarted := a.run(t.Context(), runner.Options{Warm: true}, code, fault.Rule{Fault: "kill", On: fault.OnCall, Nth: 2})
	equal(t, restarted.output(t), "cold\nTrue 0o40700")
	left, _ := os.ReadDir(home)
	equal(t, len(left), 0)
}

func TestATemporaryFolderThatAPackageKeepsIsStillPrivateToTheRun(t *testing.T) {
	t.Parallel()
	onImport := `import tempfile; CACHE = tempfile.gettempdir() + "/cache"`
	a := newWarmAgent(t, Options{Dir: warmFolder(t), Env: map[string]string{"ON_IMPORT": onImport}})
	a.warm(t, `open("first", "w")`) // after a first write, runs are shown what they have written
	const code = `print(os.path.exists(slow.CACHE), slow.tempfile.gettempdir() == os.environ["TMPDIR"], flush=True)
open(slow.CACHE, "w").close(); slow.get()`
	run := a.warm(t, code, fault.Rule{Fault: "kill", On: fault.OnCall, Nth: 2})
	equal(t, run.output(t), "warm\nTrue True")
	equal(t, a.warm(t, code).output(t), "warm\nFalse True")
}

func TestARestartIsColdIfTheRunHasChangedWhatAnImportReads(t *testing.T) {
	t.Parallel()
	a := newWarmAgent(t, Options{Dir: warmFolder(t), Env: map[string]string{"ON_IMPORT": `SAVED = os.path.exists("token.log")`}})
	run := a.run(t.Context(), runner.Options{Warm: true}, `open("token.log", "w").close(); print(slow.SAVED); slow.get()`,
		fault.Rule{Fault: "kill", On: fault.OnCall, Nth: 2})
	equal(t, run.of(event.KindExit)[0].Exit.Stdout[:4], "warm")
	equal(t, run.output(t), "cold\nTrue")
	contains(t, a.Warmer.Obstacle(), "token.log")
}

// heldPipe is a descriptor that every process inherits from the test.
const heldPipe = 9

func init() {
	roles["warm"] = func(args []string) error {
		a, _, err := openWarm(context.Background(), Options{Dir: args[0], RealTime: true})
		if err != nil || !a.ready {
			return errors.Join(err, errors.New("there is no template"))
		}
		a.run(context.Background(), runner.Options{Warm: true}, fmt.Sprintf(`import signal
if os.fork() == 0:
    os.setsid()
    os.write(%d, b"%%r\n" %% slow.forked())
signal.pause()`, heldPipe))
		return nil
	}
}

func TestNoTemplateOrForkOutlivesMishap(t *testing.T) {
	t.Parallel()
	dir := warmFolder(t)
	held, pipe, err := os.Pipe()
	equal(t, err, nil)
	mishap := exec.Command(self, "warm", dir)
	mishap.ExtraFiles, mishap.Stderr = []*os.File{heldPipe - 3: pipe}, os.Stderr
	equal(t, errors.Join(mishap.Start(), pipe.Close()), nil)
	output := bufio.NewReader(held)
	said, _ := output.ReadString('\n')
	equal(t, said, "True\n")
	equal(t, mishap.Process.Kill(), nil)
	_ = mishap.Wait()
	_, err = io.ReadAll(output) // it ends when the last process that holds it does
	equal(t, errors.Join(err, held.Close()), nil)
}

func TestAnInstalledAgentIsNoPackageToShare(t *testing.T) {
	t.Parallel()
	dir := warmFolder(t)
	info := filepath.Join(dir, "site-packages", "slow-1.dist-info")
	equal(t, errors.Join(
		os.Mkdir(info, 0o700),
		os.WriteFile(info+"/direct_url.json", []byte(`{"dir_info": {}, "url": "file:///app"}`), 0o600),
		os.WriteFile(info+"/RECORD", []byte("slow.py,,\n"), 0o600),
	), nil)
	a := newWarmAgent(t, Options{Dir: dir})
	equal(t, a.ready, false)
	contains(t, a.Warmer.Obstacle(), "slow.py")
}
