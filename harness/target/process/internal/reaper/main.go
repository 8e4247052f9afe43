package reaper

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// grace is how long a process may linger, asleep, after the command.
	grace = 500 * time.Millisecond
	// busyGrace is for one that is running or waiting for a core: it may be on its way out.
	busyGrace = 5 * time.Second
	// maxOrphans bounds the list, not the killing.
	maxOrphans = 20
)

// A reaper is started for every start of an agent, so it takes over here, before
// the packages that it has no use for spend their time on setting themselves up.
func init() {
	if len(os.Args) > 1 && os.Args[1] == mode {
		os.Exit(reaperMain(os.Args[2:]))
	}
}

// reaperMain is the reaper's own program. It takes the arguments after the mode.
func reaperMain(args []string) int {
	socket, err := unixConn(3)
	if err != nil || len(args) == 0 {
		return 2
	}
	files, err := unixConn(4)
	if err != nil {
		return 2
	}
	go servePorts(files, prepare(args[0] == "true"))
	var command Command
	decoder := json.NewDecoder(socket)
	if decoder.Decode(&command) != nil {
		return 0
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	requests := make(chan request)
	go func() {
		for r := (request{}); decoder.Decode(&r) == nil; r = (request{}) {
			requests <- r
		}
		signals <- syscall.SIGHUP
	}()

	var result Result
	var parentGone bool
	if t, err := start(command, files); err != nil {
		result.Refusal = err.Error()
	} else {
		result, parentGone = t.watch(requests, signals)
		t.killAll()
	}
	if parentGone || json.NewEncoder(socket).Encode(result) != nil {
		_ = os.RemoveAll(command.Scratch) // nobody is left to tell
	}
	return 0
}

// A processTree is a command's first process and all that came from it.
type processTree struct {
	first     int
	exited    chan syscall.WaitStatus // the first process
	childless chan struct{}           // closed once the reaper has no child left
	grafts    grafts
}

func start(command Command, files *net.UnixConn) (*processTree, error) {
	pid, err := spawn(command, files)
	if err != nil {
		return nil, err
	}
	t := &processTree{first: pid, exited: make(chan syscall.WaitStatus, 1), childless: make(chan struct{})}
	go t.reap()
	return t, nil
}

func (t *processTree) reap() {
	defer close(t.childless)
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case pid == t.first:
			t.exited <- status
		case errors.Is(err, syscall.ECHILD):
			return
		}
	}
}

// watch follows the command to its end, and reports whether mishap exited before it.
func (t *processTree) watch(requests <-chan request, signals <-chan os.Signal) (result Result, parentGone bool) {
	result = Result{Code: 128 + int(syscall.SIGKILL), Signal: syscall.SIGKILL}
	var ended time.Time
	var look <-chan time.Time
	childless := t.childless
	for {
		select {
		case <-signals:
			return result, true
		case r := <-requests:
			if r.Graft != nil {
				t.grafts.add(*r.Graft)
				continue
			}
			t.signal(r.Signal)
			if r.Signal == syscall.SIGKILL {
				return result, false
			}
			continue
		case status := <-t.exited:
			result = Result{Code: status.ExitStatus()}
			ended = time.Now()
			if status.Signaled() {
				result = Result{Code: 128 + int(status.Signal()), Signal: status.Signal()}
			}
		case <-childless:
			childless = nil
		case <-look:
		}
		if ended.IsZero() {
			continue
		}
		left := t.grafts.inPlaceOfStubs(descendants(os.Getpid(), t.first))
		if len(left) == 0 && childless == nil {
			return result, false
		}
		busy := slices.ContainsFunc(left, func(p Process) bool { return p.busy })
		if waited := time.Since(ended); waited > busyGrace || waited > grace && !busy {
			for _, p := range left[:min(len(left), maxOrphans)] {
				result.Orphans = append(result.Orphans, Orphan{p.ID, strings.Join(arguments(p.ID), " ")})
			}
			return result, false
		}
		look = time.After(20 * time.Millisecond)
	}
}

func (t *processTree) processes() []Process {
	return append(descendants(os.Getpid(), t.first), t.grafts.processes()...)
}

func (t *processTree) signal(signal syscall.Signal) {
	targets := t.processes()
	if signal == syscall.SIGTERM {
		targets = behindLaunchers(targets, t.first)
	} else {
		_ = syscall.Kill(-t.first, signal) // the group first, so that none sees another go
	}
	for _, p := range targets {
		_ = syscall.Kill(p.ID, signal) // it may have just ended
	}
}

// killAll goes on until nothing is left, since a process can fork as it is being killed.
func (t *processTree) killAll() {
	for deadline := time.Now().Add(busyGrace); time.Now().Before(deadline); {
		select {
		case <-t.childless:
			if len(t.processes()) == 0 {
				return
			}
			time.Sleep(time.Millisecond)
		case <-time.After(2 * time.Millisecond):
		}
		t.signal(syscall.SIGKILL)
	}
}
