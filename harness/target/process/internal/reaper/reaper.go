// Package reaper runs a command so that none of its processes can be left behind.
//
// The command runs under a reaper: a second copy of this program, in a process
// group of its own, which plays the part of init. It adopts whatever detaches
// from the command, and kills everything once its socket to mishap closes, however
// mishap ended. On Linux it can also live in an empty network namespace, whose only
// listeners it hands back to mishap. It starts the command inside the sandbox, and stays outside.
//
// There is no PID namespace, because it would give every start the same
// process id: keys made from the id would look stable, and files named after it
// would collide.
package reaper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
)

// mode is the first argument of a reaper's command line.
const mode = "__reaper"

// A Command is what a reaper runs.
type Command struct {
	Argv []string
	Env  []string
	Dir  string
	// Group is the process group to join, so as to share a terminal. Zero makes a new one.
	Group int
	// Scratch is a folder to remove if mishap dies first.
	Scratch string
	// Sandbox, if set, is what the command runs under.
	Sandbox *sandbox.Rules
}

func (c Command) supervised() bool { return c.Sandbox != nil && c.Sandbox.Filter != nil }

// A request is what a reaper is sent while its command runs. It has one of its fields.
type request struct {
	Signal syscall.Signal
	Graft  *Graft
}

// A Result is how a command ended.
type Result struct {
	Code   int            // 128 plus the signal's number, if one ended it
	Signal syscall.Signal // zero if it exited
	// Orphans outlived it, and have been killed.
	Orphans []Orphan
	// Refusal says why it could not be started.
	Refusal string
}

// An Orphan is a process that outlived its command.
type Orphan struct {
	ID          int
	CommandLine string
}

// Options set up a reaper.
type Options struct {
	// Isolate cuts the command off from the network. See [CanIsolate].
	Isolate bool
	// A nil stream is the null device.
	Stdin          *os.File
	Stdout, Stderr io.Writer
}

// A Reaper holds one command.
type Reaper struct {
	process *exec.Cmd
	socket  *net.UnixConn // for the command, signals and the result
	files   *net.UnixConn // for descriptors
	asking  sync.Mutex
	grafts  grafts
}

// CanIsolate reports whether this user may cut a process off from the network.
var CanIsolate = sync.OnceValue(func() bool {
	if isolation() == nil {
		return false
	}
	r, err := New(Options{Isolate: true})
	if err != nil {
		return false
	}
	defer r.Close()
	listener, err := r.Listen(0)
	return err == nil && listener.Close() == nil
})

// New starts a reaper, which then waits for its command.
func New(o Options) (*Reaper, error) {
	r := &Reaper{}
	process := exec.Command(executable(), mode, strconv.FormatBool(o.Isolate))
	for _, ours := range []**net.UnixConn{&r.socket, &r.files} {
		conn, theirs, err := SocketPair()
		if err != nil {
			r.Close()
			return nil, err
		}
		defer func() { _ = theirs.Close() }()
		*ours = conn
		process.ExtraFiles = append(process.ExtraFiles, theirs)
	}
	process.Env = []string{"GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0"}
	if o.Stdin != nil {
		process.Stdin = o.Stdin
	}
	process.Stdout = o.Stdout
	process.Stderr = o.Stderr
	process.WaitDelay = 10 * time.Second // on macOS, a process that got away may hold the output open
	process.SysProcAttr = &syscall.SysProcAttr{}
	if o.Isolate {
		process.SysProcAttr = isolation()
	}
	process.SysProcAttr.Setpgid = true
	if err := process.Start(); err != nil {
		r.Close()
		return nil, fmt.Errorf("starting the agent's reaper: %w", err)
	}
	r.process = process
	return r, nil
}

// Run runs the command until all of its processes are gone. If its sandbox has
// a filter, supervise gets the listener and the reaper's process id.
func (r *Reaper) Run(command Command, supervise func(listener *os.File, reaper int), started func()) (Result, error) {
	var result Result
	err := json.NewEncoder(r.socket).Encode(command)
	if err == nil && command.supervised() {
		listener, err := ReceiveFile(r.files)
		if err != nil {
			return result, fmt.Errorf("starting the agent's sandbox: %w", err)
		}
		go supervise(listener, r.process.Process.Pid)
	}
	if err == nil {
		started()
		err = json.NewDecoder(r.socket).Decode(&result)
	}
	if err != nil {
		return result, errors.New("the agent's reaper was killed")
	}
	return result, nil
}

// Signal sends SIGKILL, SIGSTOP or SIGCONT to every process of the command, or
// SIGTERM to the one behind its shells and launchers. The command must have started.
func (r *Reaper) Signal(signal syscall.Signal) {
	_ = json.NewEncoder(r.socket).Encode(request{Signal: signal}) // it fails only once the command is gone
}

// Processes lists the command's processes.
func (r *Reaper) Processes() []Process {
	return r.grafts.inPlaceOfStubs(descendants(r.process.Process.Pid, 0))
}

// Close kills whatever is left and waits for the reaper and the end of the output.
func (r *Reaper) Close() {
	for _, socket := range []*net.UnixConn{r.socket, r.files} {
		if socket != nil {
			_ = socket.Close()
		}
	}
	if r.process != nil {
		_ = r.process.Wait() // its result has been read, or its failure reported
	}
}
