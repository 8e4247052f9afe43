package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
)

// TestKilledAtAnyMoment sends SIGKILL to mishap at random moments: 200 in CI.
func TestKilledAtAnyMoment(t *testing.T) {
	moments := 8
	if os.Getenv("CI") == "true" {
		moments = 50
	}
	for verb, line := range map[string]string{
		"record": `tiny-services sh -c 'echo $$; exec mishap record -- tiny-agent'`,
		"sweep":  "echo $$; exec mishap sweep",
		"import": `echo $$; exec mishap import "$EXAMPLES/incident/night.har" -o agent.tape`,
		"drill":  "echo $$; exec mishap drill --reference",
	} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
			began := time.Now()
			shell(t, dir, 0, "tiny-services mishap record --via SHOP_URL -- tiny-agent")
			// Moments are spread over this machine's time for the work: a recording's, or several for a longer job.
			span := time.Since(began) * map[string]time.Duration{"record": 2, "import": 1, "sweep": 10, "drill": 10}[verb] / 2
			for range moments {
				killAfter(t, dir, line, time.Duration(random.Int64N(int64(span))))
				checkRemains(t, dir)
			}
		})
	}
}

// killAfter runs a line that prints mishap's process id, and returns once every process that it led to has gone.
func killAfter(t *testing.T, dir, line string, moment time.Duration) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	marker := "KILL_TEST=" + dir
	command.Dir, command.Env = dir, append(os.Environ(), marker, "TMPDIR="+dir, "EXAMPLES="+repository("examples"), "GORACE=atexit_sleep_ms=0")
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	output, pid := bufio.NewReader(stdout), 0
	if _, err := fmt.Fscan(output, &pid); err != nil {
		t.Fatal(err)
	}
	process, _ := os.FindProcess(pid)
	timer := time.AfterFunc(moment, func() { _ = process.Kill() })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, output)
	_ = command.Wait()
	for deadline := time.Now().Add(time.Minute); survivor(marker) != ""; {
		if time.Now().After(deadline) {
			t.Fatalf("%s outlived mishap", survivor(marker))
		}
	}
}

// survivor names a process that has the marker in its environment. Without /proc it finds none.
func survivor(marker string) string {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environ, _ := os.ReadFile(path); strings.Contains(string(environ), marker+"\x00") {
			name, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			return path + " " + string(name)
		}
	}
	return ""
}

func checkRemains(t *testing.T, dir string) {
	t.Helper()
	shell(t, dir, 0, `mishap show agent.tape | grep -q refund && tail -n 1 agent.tape | grep -q '"kind":"close"'`)
	tapes, _ := filepath.Glob(filepath.Join(dir, "mishap-out", "*.tape"))
	for _, path := range tapes {
		if _, err := tape.ReadFile(path); err != nil {
			t.Error(err)
		}
	}
	if result, err := reports.Load(filepath.Join(dir, "mishap-out")); err == nil {
		t.Errorf("an interrupted job left the result %s", result.Verdict)
	}
}
