package supervisor

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A trap is a thread that waits in a system call until it is answered.
type trap struct {
	notification
	listener int
}

// A notification is the kernel's struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32 // negative
	flags uint32
}

func (t *trap) control(request uintptr, arg unsafe.Pointer) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(t.listener), request, uintptr(arg))
		if errno == 0 {
			return int(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func (t *trap) respond(r response) {
	r.id = t.id
	_, _ = t.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) // the thread may have been killed
}

// proceed lets the kernel make the call.
func (t *trap) proceed() { t.respond(response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}) }

// finish ends the call with a value, or an error.
func (t *trap) finish(value int, err error) {
	if err == nil {
		t.respond(response{value: int64(value)})
		return
	}
	errno, ok := errors.AsType[unix.Errno](err)
	if !ok {
		errno = unix.EACCES
	}
	t.respond(response{errno: -int32(errno)})
}

func (t *trap) fail(err error) { t.finish(0, err) }

// give ends the call with a copy of one of mishap's descriptors.
func (t *trap) give(fd int, closeOnExec bool) {
	request := struct {
		id                              uint64
		flags, source, target, newFlags uint32
	}{id: t.id, source: uint32(fd)}
	if closeOnExec {
		request.newFlags = unix.O_CLOEXEC
	}
	t.finish(t.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request)))
}

// waiting reports whether the thread is still in the call, so that its memory may be written.
func (t *trap) waiting() bool {
	_, err := t.control(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&t.id))
	return err == nil
}

func (t *trap) arg(i int) int { return int(int32(t.args[i])) }

// proc is a path in the thread's folder under /proc.
func (t *trap) proc(name string) string { return "/proc/" + strconv.Itoa(int(t.thread)) + "/" + name }

func (t *trap) descriptor(fd int) string { return t.proc("fd/" + strconv.Itoa(fd)) }

// read returns as much of the thread's memory as there is at an address.
func (t *trap) read(address uint64, size int) ([]byte, error) {
	data := make([]byte, size)
	if size == 0 {
		return data, nil
	}
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(
		int(t.thread),
		[]unix.Iovec{local},
		[]unix.RemoteIovec{{Base: uintptr(address), Len: size}},
		0,
	)
	return data[:max(n, 0)], err
}

func (t *trap) readString(address uint64) (string, error) {
	for _, size := range []int{256, unix.PathMax} {
		data, err := t.read(address, size)
		if end := bytes.IndexByte(data, 0); end >= 0 || err != nil {
			return string(data[:max(end, 0)]), err
		}
	}
	return "", unix.ENAMETOOLONG
}

// write goes through /proc, which also reaches an address that a program keeps among its constants.
func (t *trap) write(address uint64, data []byte) error {
	memory, err := unix.Open(t.proc("mem"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(memory) }()
	if !t.waiting() {
		return unix.ESRCH
	}
	_, err = unix.Pwrite(memory, data, int64(address))
	return err
}

// folder is the path of a descriptor, or of the working folder.
func (t *trap) folder(fd int) (string, error) {
	link := t.proc("cwd")
	if fd != unix.AT_FDCWD {
		link = t.descriptor(fd)
	}
	path, err := os.Readlink(link)
	if err != nil {
		return "", unix.EBADF
	}
	return path, nil
}
