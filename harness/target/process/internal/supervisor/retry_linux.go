package supervisor

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// restartCall is the kernel's own ERESTARTNOINTR: make the call again after the next stop.
	restartCall = 513
	// redZone is the room below the stack pointer that a function may be using.
	redZone = 128
)

// retry has the thread make its call again, with an argument that points to
// other data and, if sized, the data's length in the next. It is for the few
// calls that mishap cannot make on a process's behalf, such as chdir and exec,
// and traces the thread just long enough to set the registers.
func (t *trap) retry(arg int, data []byte, sized bool) error {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	thread := int(t.thread)
	if err := unix.PtraceSeize(thread); err != nil {
		t.fail(err)
		return err
	}
	_ = unix.PtraceInterrupt(thread) // if it has died, the wait says so
	t.fail(unix.Errno(restartCall))

	var status unix.WaitStatus
	_, err := unix.Wait4(thread, &status, unix.WALL, nil)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(thread, &status, unix.WALL, nil)
	}
	if err != nil || !status.Stopped() {
		return nil // it was killed
	}
	var signal uintptr
	if status>>16 == 0 {
		signal = uintptr(status.StopSignal()) // a signal stopped it first, and must still arrive
	} else {
		err = pointTo(thread, arg, data, sized)
	}
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(thread), 0, signal, 0, 0); errno != 0 {
		_, _ = unix.Wait4(thread, nil, unix.WALL, nil) // it was killed, and its parent is told once its tracer has been
		return nil
	}
	return err
}

func pointTo(thread, arg int, data []byte, sized bool) error {
	var state unix.PtraceRegs
	if err := transfer(unix.PTRACE_GETREGSET, thread, &state); err != nil {
		return err
	}
	stack, args := registers(&state)
	address := (stack - redZone - uint64(len(data))) &^ 0xf
	if _, err := unix.PtracePokeData(thread, uintptr(address), data); err != nil {
		return err
	}
	if *args[arg] = address; sized {
		*args[arg+1] = uint64(len(data))
	}
	return transfer(unix.PTRACE_SETREGSET, thread, &state)
}

func transfer(request uintptr, thread int, state *unix.PtraceRegs) error {
	const generalRegisters = 1
	vector := &unix.Iovec{Base: (*byte)(unsafe.Pointer(state))}
	vector.SetLen(int(unsafe.Sizeof(*state)))
	_, _, errno := unix.Syscall6(
		unix.SYS_PTRACE,
		request,
		uintptr(thread),
		generalRegisters,
		uintptr(unsafe.Pointer(vector)),
		0,
		0,
	)
	if errno != 0 {
		return errno
	}
	return nil
}
