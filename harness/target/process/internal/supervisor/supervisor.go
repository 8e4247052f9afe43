// Package supervisor answers an agent's system calls, on Linux.
//
// A seccomp filter stops each call that names a file or an address. The
// supervisor lets it be, carries it out on the run's view of the files, leads
// it to one of mishap's ports, or refuses it. It can also tell what the agent does.
package supervisor

import (
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

// A Supervisor answers for the system calls of one command.
type Supervisor struct {
	// Reads also stops the calls that only look at a file. Without it a
	// process is faster, but cannot find what it has put in the view.
	Reads bool
	// Writable lists where the sandbox lets the command write by itself.
	Writable []string
	// View holds the command's files. Without one, changes really happen.
	View *view.View
	// Route decides on an address that is not the command's own. It may block.
	// Without it, the command may reach and signal whatever it likes.
	Route func(Dial) Route
	// Bind is told of each TCP port that the command asks for, and returns the one to give it.
	Bind func(asked netip.AddrPort) (uint16, error)
	// Moved returns the port that was given in place of one that was asked for, or 0.
	Moved func(asked uint16) uint16
	// IsMishap, if set, saves a look at the kernel's table of servers, which takes milliseconds.
	IsMishap func(Dial) bool
	// Instead names a file to be read in place of another, or returns "".
	Instead func(path string) string
	// Watcher, if set, is told what the command does, down to each write.
	Watcher Watcher
	// Editor, if set, is given the changes to the files that it covers. Each write is then stopped.
	Editor Editor
	// Changed is told of each path that the view has taken.
	Changed func(path string)
	// Found is told when a call looks at such a path.
	Found func()
	// Refused is told of a change that cannot be kept private, and why.
	Refused func(act event.Act, target string)
	// Exempt reports whether a process, with its children, is left alone.
	Exempt func(pid int) bool

	served  sync.Map // ports
	retired atomic.Bool
	system
}

// Retire makes the next call the last one that is answered. After it, each call that
// the filter stops fails, and a process can put a filter with a new listener on top.
func (s *Supervisor) Retire() { s.retired.Store(true) }

// Served reports whether the command has reached a server of its own on a port.
func (s *Supervisor) Served(port uint16) bool {
	_, served := s.served.Load(port)
	return served
}

// A Watcher is told of each act before it happens.
type Watcher interface {
	Looked(path string)
	// Appends says that a file has been opened for appending.
	Appends(path string)
	Touched(act event.Act, target string)
}

// A Dial is an attempt to reach a socket.
type Dial struct {
	Network string         // "tcp", "udp", "unix" or "raw"
	Address netip.AddrPort // for tcp and udp
	Path    string         // for unix; an abstract name begins with @
	// Silent means that nothing is sent yet, as when a UDP socket is connected.
	Silent bool
}

// A Route is what becomes of a dial. The zero value refuses it.
type Route struct {
	// Port is the loopback port that takes the place of the address.
	Port int
	// Pass leaves the dial as it is.
	Pass bool
	// Target, if set, is the name under which the watcher hears of what is then sent.
	Target string
	// Err is the error to refuse with, if not the usual one.
	Err error
}

// NameServerPort is that of DNS.
const NameServerPort = 53

// IsLocal reports whether an address means this machine, whatever its interfaces.
func IsLocal(host netip.Addr) bool { return host.IsLoopback() || host.IsUnspecified() }
