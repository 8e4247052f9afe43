package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// commandSweep sweeps the openai example. The baseline is the CPU time of a
// start with no mishap around it, times the starts that the sweep made.
func commandSweep() {
	const work = "Sweep of a command"
	if _, err := exec.LookPath("node"); err != nil {
		printLine(work, "skipped: needs Node", "", "", "", "")
		return
	}
	if _, err := os.Stat(filepath.Join(examples, "node_modules", "openai")); err != nil {
		printLine(work, "skipped: needs `npm ci` in examples", "", "", "", "")
		return
	}
	agent := filepath.Join(examples, "openai", "agent.mjs")
	withServices(mishap, "record", "-o", "agent.tape", "--via", "SHOP_URL", "--", "node", agent)

	alone := func() float64 { return cpuAlone(10, "node", agent) }
	tally := must(filepath.Abs("starts"))
	config := must(os.ReadFile("mishap.yaml"))
	check(os.WriteFile("mishap.yaml", append(config, "writable: [starts]\n"...), 0o600))
	before := alone()
	swept := judged(mishap, "sweep", "--", "sh", "-c", `echo >>"$0" && exec node "$1"`, tally, agent)
	each := (before + alone()) / 2
	starts := must(os.Stat(tally)).Size()
	own := each * float64(starts) / float64(runtime.NumCPU())
	printGoal(work, duration(swept.wall), fmt.Sprintf("%d starts of %s on %d cores, %s",
		starts, duration(each), runtime.NumCPU(), duration(own)),
		swept.wall/own, "≤ 1.25", swept.wall/own <= 1.25)
}

func services() string { return filepath.Join(examples, "services.mjs") }

// cpuAlone is the mean CPU time of an example's start, with no mishap around it.
func cpuAlone(starts int, interpreter, agent string) (seconds float64) {
	// The shell's `times` ends with the user and system time of its children.
	script := strings.Repeat(`"$0" "$1" >/dev/null && `, starts) + "times"
	fields := strings.Fields(string(withServices("sh", "-c", script, interpreter, agent).stdout))
	for _, field := range fields[2:] {
		seconds += must(time.ParseDuration(field)).Seconds()
	}
	return seconds / float64(starts)
}

func startUp() {
	seconds := interleave(101, func() float64 { return run(mishap, "--version").wall })[0]
	printGoal("`--version`", duration(seconds), "", 0, "< 15 ms", seconds < 0.015)
	size := must(os.Stat(mishap)).Size()
	printGoal("The binary", megabytes(size), "", 0, "< 40 MB", size < 40e6)
}
