package reaper

import (
	"encoding/binary"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func executable() string {
	path, _ := os.Executable() // starting an empty path reports the failure
	return path
}

// macOS has no namespaces, no subreaper and no parent-death signal.
func isolation() *syscall.SysProcAttr    { return nil }
func prepare(bool) error                 { return nil }
func dropCapabilities() error            { return nil }
func dieWithReaper(*syscall.SysProcAttr) {}

// Privileged is false, as there is no namespace to make.
func Privileged() bool { return false }

// descendants also counts the members of the group that launchd has adopted.
func descendants(reaper, group int) []Process {
	const launchd, zombie = 1, 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // on failure the group is still killed
	children := map[int][]Process{}
	for _, info := range all {
		parent := int(info.Eproc.Ppid)
		if parent == launchd && group != 0 && int(info.Eproc.Pgid) == group {
			parent = reaper
		}
		if info.Proc.P_stat != zombie {
			children[parent] = append(children[parent], Process{ID: int(info.Proc.P_pid), parent: parent})
		}
	}
	return below(reaper, func(parent int) []Process { return children[parent] })
}

// Starved is zero: macOS does not say how long a process has waited for a core.
func (Process) Starved() time.Duration { return 0 }

// Working is false: macOS does not say what a process's threads are doing.
func (Process) Working() bool { return false }

// arguments reads a count, the program's path, and then the arguments.
func arguments(id int) []string {
	data, err := unix.SysctlRaw("kern.procargs2", id)
	if err != nil || len(data) < 4 {
		return nil
	}
	count := int(binary.NativeEndian.Uint32(data))
	fields := strings.FieldsFunc(string(data[4:]), func(r rune) bool { return r == 0 })
	return fields[min(1, len(fields)):min(1+count, len(fields))]
}

// FreeMemory is how many bytes new processes can use. macOS keeps little free, so it takes half of all.
func FreeMemory() uint64 {
	total, _ := unix.SysctlUint64("hw.memsize") // none known means one run at a time
	return total / 2
}
