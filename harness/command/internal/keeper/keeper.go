// Package keeper runs a command so that none of its processes can be left behind.
//
// Between mishap and the command stands a keeper: this program again, in a
// process group of its own. It adopts whatever detaches from the command, and
// kills everything once its socket to mishap closes, however mishap ended. On
// Linux it can also live in an empty network namespace, whose only listeners it
// hands back to mishap.
//
// There is no PID namespace, because it would give every start the same
// process id: keys made from the id would look stable, and files named after it
// would collide.
package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// mode is the first argument of a keeper's command line.
const mode = "__keep"

// A Command is what a keeper runs.
type Command struct {
	Argv []string
	Env  []string
	Dir  string
	// Group is the process group to join, so as to share a terminal. Zero makes a new one.
	Group int
	// Scratch is a folder to remove if mishap dies first.
	Scratch string
	// Entry is set for a command that takes requests.
	Entry *Entry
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

// Options set up a keeper.
type Options struct {
	// Isolate cuts the command off from the network. See [CanIsolate].
	Isolate bool
	// Ports asks for one loopback listener each, on that port if it is free.
	Ports []int
	// A nil stream is the null device.
	Stdin, Stdout, Stderr *os.File
}

// A Keeper holds one command.
type Keeper struct {
	// Listeners are the caller's to close.
	Listeners []net.Listener

	process *exec.Cmd
	socket  *net.UnixConn
}

// CanIsolate reports whether this user may cut a process off from the network.
var CanIsolate = sync.OnceValue(func() bool {
	if isolation() == nil {
		return false
	}
	k, err := New(Options{Isolate: true})
	if err == nil {
		k.Close()
	}
	return err == nil
})

// New starts a keeper, which then waits for its command.
func New(o Options) (*Keeper, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	process := exec.Command(executable(), mode, strconv.FormatBool(o.Isolate))
	for _, port := range o.Ports {
		process.Args = append(process.Args, strconv.Itoa(port))
	}
	process.Env = []string{"GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0"}
	process.ExtraFiles = []*os.File{theirs}
	if o.Stdin != nil {
		process.Stdin = o.Stdin
	}
	if o.Stdout != nil {
		process.Stdout, process.Stderr = o.Stdout, o.Stderr
	}
	process.SysProcAttr = &syscall.SysProcAttr{}
	if o.Isolate {
		process.SysProcAttr = isolation()
	}
	process.SysProcAttr.Setpgid = true
	err = process.Start()
	_ = theirs.Close()
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("starting the agent's keeper: %w", err)
	}
	k := &Keeper{process: process, socket: ours}
	if k.Listeners, err = receiveListeners(ours, len(o.Ports)); err != nil {
		k.Close()
		return nil, fmt.Errorf("opening the agent's ports: %w", err)
	}
	return k, nil
}

// Run runs the command until all of its processes are gone.
func (k *Keeper) Run(command Command, started func()) (Result, error) {
	var result Result
	err := json.NewEncoder(k.socket).Encode(command)
	if err == nil {
		started()
		err = json.NewDecoder(k.socket).Decode(&result)
	}
	if err != nil {
		return result, errors.New("the agent's keeper was killed")
	}
	return result, nil
}

// Signal sends SIGKILL, SIGSTOP or SIGCONT to every process of the command, or
// SIGTERM to the one behind its shells and launchers. The command must have started.
func (k *Keeper) Signal(signal syscall.Signal) {
	_ = json.NewEncoder(k.socket).Encode(signal) // it fails only once the command is gone
}

// Processes lists the command's processes.
func (k *Keeper) Processes() []Process { return descendants(k.process.Process.Pid, 0) }

// Close kills whatever is left and waits for the keeper.
func (k *Keeper) Close() {
	_ = k.socket.Close()
	_ = k.process.Wait() // its result has been read, or its failure reported
}
