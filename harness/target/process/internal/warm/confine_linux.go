package warm

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
)

// namespaces are those that a reaper may make, in the order in which they can be entered.
var namespaces = []string{"ns/user", "ns/net"}

// confine gives a fork the stub's limits, and returns the order by which it takes on
// the rest: see mishap_warm/sandbox.py. It adds the descriptors for that to files.
func confine(fork, stub process, rules sandbox.Rules, files *[]*os.File) (order any, err error) {
	for resource := range unix.RLIMIT_RTTIME + 1 {
		var limit unix.Rlimit
		if err := unix.Prlimit(int(stub), resource, nil, &limit); err != nil {
			return nil, err
		}
		if err := unix.Prlimit(int(fork), resource, &limit, nil); err != nil {
			return nil, err
		}
	}
	var joins [][2]int // a system call, and the index of the file that it takes
	join := func(call int, file *os.File) {
		joins, *files = append(joins, [2]int{call, len(*files)}), append(*files, file)
	}
	for _, name := range namespaces {
		if fork.link(name) != stub.link(name) {
			namespace, err := os.Open(stub.path(name))
			if err != nil {
				return nil, err
			}
			join(unix.SYS_SETNS, namespace)
		}
	}
	if ruleset, err := sandbox.Ruleset(rules); err != nil {
		return nil, err
	} else if ruleset != nil {
		join(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset)
	}
	capabilities, err := capabilitiesOf(stub)
	return map[string]any{
		"joins": joins, "capset": unix.SYS_CAPSET, "capabilities": capabilities,
		"seccomp": unix.SYS_SECCOMP, "filter": hex.EncodeToString(rules.Filter),
		"flags": []int{sandbox.FilterFlags, sandbox.OldFilterFlags}, "hand_over": sandbox.HandOver,
	}, err
}

// capabilitiesOf returns the arguments of a capset that leaves a process with those of another.
func capabilitiesOf(p process) ([]string, error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3, Pid: int32(p)}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return nil, err
	}
	header.Pid = 0
	first, _ := binary.Append(nil, binary.NativeEndian, header) // these types have a fixed size
	second, _ := binary.Append(nil, binary.NativeEndian, held)
	return []string{hex.EncodeToString(first), hex.EncodeToString(second)}, nil
}

// confinedLike takes the kernel's word, and not the fork's, that it is held in as the stub is.
func confinedLike(fork, stub process) error {
	for _, name := range namespaces {
		if fork.link(name) != stub.link(name) {
			return fmt.Errorf("its %s is not the run's", name)
		}
	}
	ours, theirs := fork.status(), stub.status()
	for _, name := range []string{"CapEff", "CapPrm", "CapInh", "CapBnd", "CapAmb"} {
		if ours[name] != theirs[name] {
			return fmt.Errorf("its %s is not the run's", name)
		}
	}
	if ours["NoNewPrivs"] < theirs["NoNewPrivs"] {
		return errors.New("it could gain privileges")
	}
	if threads, _ := strconv.Atoi(ours["Threads"]); threads != 1 { // a sandbox is entered by one thread
		return errors.New("a package starts a thread in each fork")
	}
	return nil
}
