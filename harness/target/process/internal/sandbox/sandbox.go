// Package sandbox has the system confine a process, without root or namespaces:
// with seccomp and Landlock on Linux, and with sandbox-exec on macOS. It guards
// against accidents. Code that sets out to escape can.
//
// It imports little, since a reaper starts only once all that it imports has been set up.
package sandbox

// Rules say what a command cannot do by itself.
type Rules struct {
	// Filter, if set, is a seccomp program that hands calls to a supervisor.
	Filter []byte
	// Writable, unless it is nil, lists the only places that can be written.
	Writable []string
	// Offline denies every connection but to these loopback ports and socket files. Only macOS can.
	Offline bool
	Ports   []int
	Sockets []string
}

// Support says which parts of the sandbox a system has.
type Support struct{ Supervises, DeniesWrites, DeniesNetwork bool }
