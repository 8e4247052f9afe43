package process

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// detach leaves a process behind that ignores SIGTERM, in a session of its own, and prints its id.
const detach = `python3 -c '
import os, signal
if os.fork() == 0:
    os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if os.fork() == 0:
        print(os.getpid(), flush=True); os.execvp("sleep", ["sleep", "600"])
else:
    os.wait()'`

func needAdoption(t *testing.T) {
	need(t, "python3")
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets the reaper adopt a detached process")
	}
}

func TestADetachedProcessIsReportedAndKilled(t *testing.T) {
	t.Parallel()
	needAdoption(t)
	run := play(t, Options{Argv: shell(detach)})
	pid, _ := strconv.Atoi(run.output(t))
	if orphans := run.of(event.KindOrphan); len(orphans) != 1 || orphans[0].Text != "sleep 600" {
		t.Errorf("orphans: %v", orphans)
	}
	equal(t, syscall.Kill(pid, 0), error(syscall.ESRCH))
}

func TestAChildOnItsWayOutIsNoOrphan(t *testing.T) {
	t.Parallel()
	equal(t, len(play(t, Options{Argv: shell(`sleep 0.05 &`)}).of(event.KindOrphan)), 0)
}

func TestNothingOutlivesMishap(t *testing.T) {
	needAdoption(t)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			path, pipe := filepath.Join(dir, "good.tape"), filepath.Join(dir, "pipe")
			if err := errors.Join(os.WriteFile(path, []byte("earlier"), 0o600), syscall.Mkfifo(pipe, 0o600)); err != nil {
				t.Fatal(err)
			}
			// Every process of the agent holds the pipe, so it ends when the last one does.
			mishap := exec.Command(self, "record", path, "sh", "-c", `exec >"$0"; `+detach+`; sleep 600`, pipe)
			mishap.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := mishap.Start(); err != nil {
				t.Fatal(err)
			}
			held, err := os.Open(pipe)
			if err != nil {
				t.Fatal(err)
			}
			output := bufio.NewReader(held)
			if _, err := output.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			equal(t, syscall.Kill(-mishap.Process.Pid, signal), nil)
			_ = mishap.Wait()
			_, err = io.ReadAll(output)
			equal(t, errors.Join(err, held.Close()), nil)

			kept, _ := os.ReadFile(path)
			equal(t, string(kept), "earlier")
			partial, _ := filepath.Glob(filepath.Join(dir, "*.partial.tape"))
			if cut, err := tape.ReadFile(partial[0]); err != nil || len(cut.Events) == 0 {
				t.Errorf("the cut tape does not open: %v", err)
			}
		})
	}
}

func TestStdinIsEmptyAndOnlyTheEndOfAFloodIsKept(t *testing.T) {
	t.Parallel()
	output := play(t, Options{Argv: shell(`cat; yes 0123456789abcdef | head -c 200000000; echo; echo end`)}).output(t)
	if len(output) > keptOutput || !strings.HasPrefix(output, "0123456789abcdef\n") || !strings.HasSuffix(output, "\nend") {
		t.Errorf("kept %d bytes: %.40q", len(output), output)
	}
}

func TestSIGTERMReachesTheAgentBehindAShell(t *testing.T) {
	t.Parallel()
	need(t, "node")
	agent := func(handler string) Options {
		return Options{NoRestart: true, Argv: append(shell(`node -e "$0"; exit`), `
			process.on('SIGTERM', () => {`+handler+`}); setInterval(() => {}, 1000); fetch(process.env.SHOP_URL);`)}
	}
	sigterm := fault.Rule{Fault: "sigterm", On: fault.OnCall}
	equal(t, *play(t, agent(`console.log('bye'); process.exit(3)`), sigterm).exit(t), event.Exit{Code: 3, Stop: event.Terminated, Stdout: "bye\n"})
	equal(t, *play(t, agent(``), sigterm).exit(t), event.Exit{Code: 137, Stop: event.Terminated})
}

func TestOnlyAnUncaughtErrorIsACrash(t *testing.T) {
	const pythonFails = `python3 -c 'raise KeyError("tool")'`
	for name, c := range map[string]struct {
		argv []string
		want string
	}{
		"node throws":          {[]string{"node", "-e", `throw new TypeError('no order')`}, "TypeError: no order"},
		"node rejects":         {shell(`node -e 'Promise.reject(new RangeError("late\nmore"))'; exit`), "RangeError: late"},
		"node in a timer":      {[]string{"node", "-e", `setTimeout(() => { throw new Error('later') }, 60000)`}, "Error: later"},
		"node without preload": {[]string{"env", "NODE_OPTIONS=", "node", "-e", `throw new TypeError('no order')`}, "TypeError: no order"},
		"node logs":            {[]string{"node", "-e", `console.error(new Error('x')); process.exit(1)`}, ""},
		"node handles":         {[]string{"node", "-e", `process.on('uncaughtException', () => process.exit(1)); throw new Error('x')`}, ""},
		"node's tool crashes":  {[]string{"node", "-e", `child_process.spawnSync('sh', ['-c', process.argv[1]], { stdio: 'inherit' }); process.exit(1)`, pythonFails}, ""},
		"python raises":        {[]string{"python3", "-c", `int("x")`}, "ValueError: invalid literal for int() with base 10: 'x'"},
		"python isolated":      {[]string{"python3", "-I", "-c", `{}["k"]`}, "KeyError: 'k'"},
		"python logs":          {[]string{"python3", "-c", "import sys, traceback\ntry: 1/0\nexcept Exception: traceback.print_exc(); sys.exit(1)"}, ""},
		"ruby raises":          {[]string{"ruby", "-e", `def f = raise(ArgumentError, "no order"); f`}, "no order (ArgumentError)"},
		"ruby logs":            {[]string{"ruby", "-e", `begin; raise "x"; rescue => e; warn e.message, e.backtrace; exit 1; end`}, ""},
		"go panics":            {[]string{self, "panic"}, "panic: out of stock"},
		"go is handled":        {append(shell(`"$0" panic; echo giving up >&2; exit 1`), self), ""},
		"survived":             {shell(pythonFails + `; exit 0`), ""},
		"segfault":             {shell(`ulimit -c 0; kill -SEGV $$`), "signal: segmentation fault"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, c.argv[0], "node", "python3")
			equal(t, play(t, Options{Argv: c.argv}).exit(t).Crash, c.want)
		})
	}
}

func TestAFrozenAgentWakesBesideItsSuccessor(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	run := play(t, Options{Argv: shell(`curl -s "$SHOP_URL/$$"`), Offers: []string{"freeze"}},
		fault.Rule{Fault: "freeze", On: fault.OnCall, Params: fault.Params{Delay: 200 * time.Millisecond}})
	exits := run.of(event.KindExit)
	if run.output(t); len(exits) != 2 || exits[0].Exit.Code != 0 || exits[0].Exit.Stdout == exits[1].Exit.Stdout {
		t.Errorf("want two good starts with different process ids, got %d", len(exits))
	}
}
