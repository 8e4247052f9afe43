package sandbox

import (
	"os/exec"
	"slices"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Unsupervised tries the system's sandbox, which does not work inside another.
func Unsupervised() Support {
	const anywhere = "/dev/null"
	args := seatbelt(Rules{Offline: true, Writable: []string{anywhere}, Ports: []int{1}, Sockets: []string{anywhere}})
	works := exec.Command(sandboxExec, append(args, "/usr/bin/true")...).Run() == nil
	return Support{DeniesWrites: works, DeniesNetwork: works}
}

// Wrap returns what to start so as to run a program under the rules.
func Wrap(rules Rules, program string, argv []string) (string, []string) {
	return sandboxExec, slices.Concat([]string{sandboxExec}, seatbelt(rules), []string{program}, argv[1:])
}

// Enter does nothing. On macOS, [Wrap] sees to the rules.
func Enter(Rules, int) error { return nil }
