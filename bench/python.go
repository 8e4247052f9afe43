package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// pythonGates runs the gate on each plain Python example. The baseline is the CPU time
// of a start with no mishap around it, times the gate's runs. BENCH_PYTHON picks one stack.
func pythonGates() {
	for _, agent := range must(filepath.Glob(filepath.Join(examples, "python", "*_plain.py"))) {
		stack := strings.TrimSuffix(filepath.Base(agent), "_plain.py")
		if only := os.Getenv("BENCH_PYTHON"); only == "" || only == stack {
			pythonGate(stack, pythonFor(stack), agent)
		}
	}
}

// pythonFor prefers the environments that the Makefile makes.
func pythonFor(stack string) string {
	for _, name := range []string{"requirements-" + stack, "requirements"} {
		if python, err := exec.LookPath(filepath.Join(os.Getenv("VENVS"), name, "bin", "python")); err == nil {
			return python
		}
	}
	return "python3"
}

func pythonGate(stack, python, agent string) {
	work := "Gate of a Python agent, `" + stack + "`"
	once, record := []string{python, agent}, []string{mishap, "record", "-o", stack + ".tape", "--via", "SHOP_URL"}
	alone := func() float64 { return cpuAlone(3, python, agent) }
	if stack == "fastapi" {
		request := filepath.Join(examples, "python", "chat.json")
		once = []string{self, "--serve-once", request, python, agent}
		record = append(record, "--drive", "curl -s $AGENT_URL/chat -H content-type:application/json -d @'"+request+"'")
		alone = func() float64 {
			return interleave(3, func() float64 { return must(strconv.ParseFloat(string(withServices(once...).stdout), 64)) })[0]
		}
	}
	// This first start also compiles the packages.
	if exec.Command("node", append([]string{services(), "--"}, once...)...).Run() != nil {
		printLine(work, "skipped: needs Node, and its packages in `"+python+"`", "", "", "", "")
		return
	}
	check(os.RemoveAll("mishap.yaml"))
	withServices(append(record, "--", python, agent)...)
	each, gate, cores := alone(), judged(mishap, "run", "--json"), runtime.NumCPU()
	cold := each * float64(gate.runs()) / float64(cores)
	printGoal(work, fmt.Sprintf("%s; by CPU time, %.2f", duration(gate.wall), gate.cpu/float64(cores)/cold),
		fmt.Sprintf("%d cold runs of %s on %d cores, %s", gate.runs(), duration(each), cores, duration(cold)),
		gate.wall/cold, "≤ 0.35", gate.wall/cold <= 0.35)
}

func withServices(argv ...string) cost {
	return run(append([]string{"node", services(), "--"}, argv...)...)
}

// serveOnce starts a service, has it answer the request in a file, stops it, and prints its CPU time.
func serveOnce(args []string) {
	request, free := must(os.ReadFile(args[0])), must(net.Listen("tcp", "127.0.0.1:0"))
	check(free.Close())
	service := exec.Command(args[1], args[2:]...)
	service.Env = append(os.Environ(), "PORT="+strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	check(service.Start())
	ended := make(chan error)
	go func() { ended <- service.Wait() }()
	for {
		response, err := http.Post("http://"+free.Addr().String()+"/chat", "application/json", bytes.NewReader(request))
		if err == nil {
			check(response.Body.Close())
			check(service.Process.Signal(syscall.SIGTERM))
			<-ended
			fmt.Print((service.ProcessState.UserTime() + service.ProcessState.SystemTime()).Seconds())
			return
		}
		select {
		case <-ended:
			os.Exit(1)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
