package reaper

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
)

// executable still works after the file has been replaced, and does not give
// the reaper mishap's name, by which both might be killed at once.
func executable() string { return "/proc/self/exe" }

// Privileged reports whether a network namespace needs no user namespace around it.
// Only then can a process move from one reaper's to another's.
func Privileged() bool {
	return os.Geteuid() == 0 && sandbox.Holds(unix.CAP_SYS_ADMIN) && sandbox.Holds(unix.CAP_NET_ADMIN)
}

func isolation() *syscall.SysProcAttr {
	if Privileged() {
		// A user namespace would take away root's access to other users' files.
		return &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	}
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
}

// prepare makes the reaper the parent of whatever loses its own.
func prepare(isolated bool) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil || !isolated {
		return err
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing up the loopback interface: %w", err)
	}
	return nil
}

// dropCapabilities keeps from the command what the reaper needed for its namespace.
func dropCapabilities() error {
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

func dieWithReaper(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// descendants needs no group: nothing gets out from under a subreaper.
func descendants(reaper, _ int) []Process {
	if kernelListsChildren() {
		return below(reaper, listedChildren)
	}
	children := map[int][]Process{}
	for _, p := range describe(names("/proc")) {
		children[p.parent] = append(children[p.parent], p)
	}
	return below(reaper, func(parent int) []Process { return children[parent] })
}

func listedChildren(parent int) (children []Process) {
	threads := "/proc/" + strconv.Itoa(parent) + "/task/"
	for _, thread := range names(threads) {
		children = append(children, describe(strings.Fields(string(read(threads+thread+"/children"))))...)
	}
	return children
}

// describe leaves out processes that have ended, and names that are none.
func describe(ids []string) (processes []Process) {
	for _, name := range ids {
		id, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		stat := read("/proc/" + name + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		const state, parentID, threads = 0, 1, 17
		if len(fields) <= threads || fields[state] == "Z" && fields[threads] == "1" {
			continue
		}
		parent, _ := strconv.Atoi(fields[parentID])
		processes = append(processes, Process{ID: id, parent: parent, busy: strings.Contains("RDZ", fields[state])})
	}
	return processes
}

// Starved is the longest that one of the process's threads has waited for a core, in all.
func (p Process) Starved() (longest time.Duration) {
	threads := "/proc/" + strconv.Itoa(p.ID) + "/task/"
	for _, thread := range names(threads) {
		var ran, waited time.Duration
		if _, err := fmt.Sscan(string(read(threads+thread+"/schedstat")), &ran, &waited); err == nil {
			longest = max(longest, waited)
		}
	}
	return longest
}

// Working reports whether any of the process's threads is running, or waiting for a core or a disk.
func (p Process) Working() bool {
	threads := describe(names("/proc/" + strconv.Itoa(p.ID) + "/task"))
	return slices.ContainsFunc(threads, func(thread Process) bool { return thread.busy })
}

func arguments(id int) []string {
	return strings.FieldsFunc(string(read("/proc/"+strconv.Itoa(id)+"/cmdline")), func(r rune) bool { return r == 0 })
}

// read and names find nothing for a process that has just ended.
func read(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}

func names(dir string) (found []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

// FreeMemory is how many bytes new processes can use, within any container's limit.
func FreeMemory() uint64 {
	var free, limit, used uint64
	_, available, _ := strings.Cut(string(read("/proc/meminfo")), "MemAvailable:")
	_, _ = fmt.Sscan(available, &free) // none known means one run at a time
	free <<= 10
	version1 := [2]string{"memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes"}
	for _, files := range [][2]string{{"memory.max", "memory.current"}, version1} {
		text := string(read("/sys/fs/cgroup/"+files[0])) + string(read("/sys/fs/cgroup/"+files[1]))
		if _, err := fmt.Sscan(text, &limit, &used); err == nil {
			free = min(free, limit-min(used, limit/2)) // the kernel counts cache that it would give up
		}
	}
	return free
}
