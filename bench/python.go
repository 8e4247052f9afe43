package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// pythonGates runs the gate on each plain Python example that is a script. The baseline is the
// CPU time of a start with no mishap around it, times the gate's runs. BENCH_PYTHON picks one stack.
func pythonGates() {
	for _, agent := range must(filepath.Glob(filepath.Join(examples, "python", "*_plain.py"))) {
		stack := strings.TrimSuffix(filepath.Base(agent), "_plain.py")
		if only := os.Getenv("BENCH_PYTHON"); stack == "fastapi" || only != "" && only != stack {
			continue
		}
		work := "Gate of a Python agent, `" + stack + "`"
		// This first start also compiles the packages.
		if exec.Command("node", services(), "--", "python3", agent).Run() != nil {
			printLine(work, "skipped: needs Node, and its packages in `python3`", "", "", "", "")
			continue
		}
		tape := stack + ".tape"
		check(os.RemoveAll("mishap.yaml"))
		run("node", services(), "--", mishap, "record", "-o", tape, "--via", "SHOP_URL", "--", "python3", agent)
		each := cpuAlone(3, "python3", agent)
		gate := judged(mishap, "run", "--json")
		cold := each * float64(gate.runs()) / float64(runtime.NumCPU())
		printGoal(work, fmt.Sprintf("%s, and %s of CPU", duration(gate.wall), duration(gate.cpu)),
			fmt.Sprintf("%d cold runs of %s on %d cores, %s", gate.runs(), duration(each), runtime.NumCPU(), duration(cold)),
			gate.wall/cold, "≤ 0.35", gate.wall/cold <= 0.35)
	}
}
