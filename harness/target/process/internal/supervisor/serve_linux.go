package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/tape/event"
)

// system is what a supervisor keeps of a command on Linux.
type system struct {
	reapers sync.Map // the ids of the processes that all the command's descend from
	// Sockets are known by the text of their link under /proc, as in "socket:[123]".
	bound   sync.Map // the command's own servers, by socket or by name
	serves  atomic.Bool
	targets sync.Map // sockets that lead to the real world, to the name of their far end
}

// Serve answers the calls that a filter stops, until its last process is gone.
// It closes the listener. Reaper is the process that all the others descend from.
// A process that joins the command from elsewhere has its own of both.
func (s *Supervisor) Serve(listener *os.File, reaper int) {
	s.reapers.Store(reaper, true)
	fd := int(listener.Fd())
	var working sync.WaitGroup
	defer func() {
		go func() { // a call may wait for long, as on a pipe
			working.Wait()
			_ = listener.Close()
		}()
	}()
	// Since Linux 6.6, the caller's core can pass straight to mishap and back.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}; !s.retired.Load(); {
		if _, err := unix.Poll(ready, -1); err != nil {
			continue // a signal
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		t := &trap{listener: fd}
		if _, err := t.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&t.notification)); err != nil {
			continue // the thread has left its call
		}
		if slow := s.answer(t); slow != nil {
			working.Go(slow)
		}
	}
}

// answer ends a call, or returns the work that will, if that could hold others up.
func (s *Supervisor) answer(t *trap) (slow func()) {
	number := int(t.number)
	if call, ok := fileCalls()[number]; ok {
		return s.fileCall(t, call)
	}
	switch number {
	case unix.SYS_GETCWD:
		s.workingFolder(t)
	case unix.SYS_BIND, unix.SYS_LISTEN:
		return func() { s.bind(t) }
	case unix.SYS_CONNECT, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		return func() { s.send(t) }
	case unix.SYS_KILL:
		s.signal(t)
	case unix.SYS_FCNTL:
		link, _ := os.Readlink(t.descriptor(t.arg(0))) // the kernel reports a bad one
		return s.editOpenFile(t, link)
	default:
		return s.editOpenFile(t, s.data(t, t.arg(dataCalls[number])))
	}
	return nil
}

// watches reports whether the watcher is to hear of a call.
func (s *Supervisor) watches(t *trap) bool { return s.Watcher != nil && !s.exempts(t) }

func (s *Supervisor) exempts(t *trap) bool {
	return s.Exempt != nil && s.descends(field(int(t.thread), "Tgid"), s.Exempt)
}

func (s *Supervisor) isReaper(pid int) bool {
	_, is := s.reapers.Load(pid)
	return is
}

// descends reports whether a process, or one above it, passes a test. It looks no further than the reaper.
func (s *Supervisor) descends(pid int, test func(pid int) bool) bool {
	for ; pid > 1; pid = field(pid, "PPid") {
		if passes := test(pid); passes || s.isReaper(pid) {
			return passes
		}
	}
	return false
}

// field reads a number from a process's status. It is zero once the process is gone.
func field(pid int, name string) int {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := bytes.Cut(status, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	number, _ := strconv.Atoi(string(bytes.TrimSpace(line)))
	return number
}

// data tells the watcher where a write to a descriptor goes. It returns the descriptor's link, if anyone needs that.
func (s *Supervisor) data(t *trap, fd int) (link string) {
	if s.Watcher == nil && s.Editor == nil {
		return ""
	}
	link, _ = os.Readlink(t.descriptor(fd)) // the kernel reports a bad one
	if target, ok := s.targets.Load(link); ok && s.Watcher != nil {
		s.Watcher.Touched(event.Send, target.(string))
	} else if isNamedFile(link) && s.watches(t) {
		s.Watcher.Touched(event.WriteFile, s.files().OriginalPath(link))
	}
	return link
}

// signal keeps a command's signals to its own processes.
func (s *Supervisor) signal(t *trap) {
	const everyone = -1
	target := t.arg(0)
	pid := max(target, -target) // a group has its leader's id
	isOutside := field(pid, "Tgid") != 0 && !s.descends(pid, s.isReaper)
	if target != everyone && !isOutside {
		t.proceed()
		return
	}
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
	if s.View != nil {
		s.Refused(event.Signal, string(bytes.TrimSpace(name)))
		t.fail(unix.EPERM)
		return
	}
	if s.watches(t) {
		s.Watcher.Touched(event.Signal, string(bytes.TrimSpace(name)))
	}
	t.proceed()
}
