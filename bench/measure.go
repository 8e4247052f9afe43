package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// interleave takes each measure in turn, round after round, and returns their medians.
func interleave(rounds int, measures ...func() float64) []float64 {
	samples := make([][]float64, len(measures))
	for range rounds {
		for i, measure := range measures {
			samples[i] = append(samples[i], measure())
		}
	}
	medians := make([]float64, len(measures))
	for i := range samples {
		medians[i] = quantile(samples[i], 0.5)
	}
	return medians
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}

func timed(work func()) (seconds float64) {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

func duration(seconds float64) string {
	switch {
	case seconds >= 1:
		return fmt.Sprintf("%.1f s", seconds)
	case seconds >= 0.01:
		return fmt.Sprintf("%.0f ms", seconds*1e3)
	}
	return fmt.Sprintf("%.2f ms", seconds*1e3)
}

func megabytes(size int64) string { return fmt.Sprintf("%.0f MB", float64(size)/1e6) }

// A cost is what a process took, with the children that it waited for.
type cost struct {
	wall, cpu float64 // seconds
	memory    int64
	stdout    []byte
}

// run runs a command that must succeed.
func run(argv ...string) cost { return runWith(nil, []int{0}, argv...) }

// judged runs a verb that must reach a verdict.
func judged(argv ...string) cost { return runWith(nil, []int{0, 1}, argv...) }

// checked runs `mishap check`, which finds nothing to judge on a good tape, and says so with 3.
func checked(tapes ...string) cost {
	return runWith(nil, []int{0, 3}, append([]string{mishap, "check"}, tapes...)...)
}

func runWith(env []string, codes []int, argv ...string) cost {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &stdout, &stderr
	var err error
	wall := timed(func() { err = cmd.Run() })
	state := cmd.ProcessState
	if !slices.Contains(codes, state.ExitCode()) {
		log.Panicf("%.200s: %v\n%.2000s\n%.2000s", cmd, err, &stdout, &stderr)
	}
	memory := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		memory *= 1024
	}
	return cost{wall, (state.UserTime() + state.SystemTime()).Seconds(), memory, stdout.Bytes()}
}

// runs is the number of runs in a result printed with --json.
func (c cost) runs() int {
	var result struct{ Runs int }
	check(json.Unmarshal(c.stdout, &result))
	return result.Runs
}

// A server is a process that prints {"url": ...} once it listens.
type server struct {
	URL string
	cmd *exec.Cmd
}

func startServer(argv ...string) *server {
	s := &server{cmd: exec.Command(argv[0], argv[1:]...)}
	stdout := must(s.cmd.StdoutPipe())
	check(s.cmd.Start())
	check(json.NewDecoder(bufio.NewReader(stdout)).Decode(s))
	return s
}

func startProxy(flags ...string) *server {
	return startServer(append([]string{mishap, "proxy", "--json", "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"},
		flags...)...)
}

func (s *server) stop() {
	check(s.cmd.Process.Signal(syscall.SIGTERM))
	_ = s.cmd.Wait() // the signal is an error here
}

// serve is the other side of startServer.
func serve(handler http.Handler) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("{\"url\": \"http://%s\"}\n", listener.Addr())
	check((&http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}).Serve(listener))
}
