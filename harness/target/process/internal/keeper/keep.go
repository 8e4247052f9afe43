package keeper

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

// A keeper is started for every start of an agent, so it takes over here, before
// the packages that it has no use for spend their time on setting themselves up.
func init() {
	if len(os.Args) > 1 && os.Args[1] == mode {
		os.Exit(keep(os.Args[2:]))
	}
}

// keep is the keeper's own program. It takes the arguments after the mode.
func keep(args []string) int {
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
	orders := json.NewDecoder(socket)
	if orders.Decode(&command) != nil {
		return 0
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	requests := make(chan syscall.Signal)
	go func() {
		for request := syscall.Signal(0); orders.Decode(&request) == nil; {
			requests <- request
		}
		signals <- syscall.SIGHUP
	}()

	var result Result
	var deserted bool
	if b, err := start(command, files); err != nil {
		result.Refusal = err.Error()
	} else {
		result, deserted = b.watch(requests, signals)
		b.killAll()
	}
	if deserted || json.NewEncoder(socket).Encode(result) != nil {
		_ = os.RemoveAll(command.Scratch) // nobody is left to tell
	}
	return 0
}

// A brood is a command's first process and all that came from it.
type brood struct {
	first     int
	exited    chan syscall.WaitStatus // the first process
	childless chan struct{}           // closed once the keeper has no child left
}

func start(command Command, files *net.UnixConn) (*brood, error) {
	pid, err := spawn(command, files)
	if err != nil {
		return nil, err
	}
	b := &brood{first: pid, exited: make(chan syscall.WaitStatus, 1), childless: make(chan struct{})}
	go b.reap()
	return b, nil
}

func (b *brood) reap() {
	defer close(b.childless)
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case pid == b.first:
			b.exited <- status
		case errors.Is(err, syscall.ECHILD):
			return
		}
	}
}

// watch follows the command to its end, and reports whether mishap went first.
func (b *brood) watch(requests <-chan syscall.Signal, signals <-chan os.Signal) (result Result, deserted bool) {
	result = Result{Code: 128 + int(syscall.SIGKILL), Signal: syscall.SIGKILL}
	var ended time.Time
	var look <-chan time.Time
	childless := b.childless
	for {
		select {
		case <-signals:
			return result, true
		case request := <-requests:
			b.signal(request)
			if request == syscall.SIGKILL {
				return result, false
			}
			continue
		case status := <-b.exited:
			result, ended = Result{Code: status.ExitStatus()}, time.Now()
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
		left := b.processes()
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

func (b *brood) processes() []Process { return descendants(os.Getpid(), b.first) }

func (b *brood) signal(signal syscall.Signal) {
	targets := b.processes()
	if signal == syscall.SIGTERM {
		targets = behindLaunchers(targets, b.first)
	} else {
		_ = syscall.Kill(-b.first, signal) // the group first, so that none sees another go
	}
	for _, p := range targets {
		_ = syscall.Kill(p.ID, signal) // it may have just ended
	}
}

// killAll goes on until nothing is left, since a process can fork as it is being killed.
func (b *brood) killAll() {
	for deadline := time.Now().Add(busyGrace); time.Now().Before(deadline); {
		select {
		case <-b.childless:
			if len(b.processes()) == 0 {
				return
			}
			time.Sleep(time.Millisecond)
		case <-time.After(2 * time.Millisecond):
		}
		b.signal(syscall.SIGKILL)
	}
}
