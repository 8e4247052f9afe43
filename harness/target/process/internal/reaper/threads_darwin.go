package reaper

import (
	"syscall"
	"unsafe"
)

// Rest is Dormant only if the process has no threads but the given ones, and the system's idle ones.
// macOS does not say what a thread waits for.
func (p Process) Rest(except []int) (rest Rest, mark string) {
	const taskInfo, workQueueInfo = 4, 12
	var task struct { // proc_taskinfo
		_       [84]byte
		threads uint32
		_       [8]byte
	}
	var queue struct{ threads, running, blocked, _ uint32 } // proc_workqueueinfo
	p.describe(taskInfo, unsafe.Pointer(&task), unsafe.Sizeof(task))
	p.describe(workQueueInfo, unsafe.Pointer(&queue), unsafe.Sizeof(queue))
	if int(task.threads-queue.threads) != len(except) || queue.running+queue.blocked > 0 {
		return Waiting, ""
	}
	return Dormant, ""
}

// describe is proc_pidinfo. On failure it fills nothing in.
func (p Process) describe(flavor uintptr, into unsafe.Pointer, size uintptr) {
	const procInfo, pidInfo = 336, 2
	_, _, _ = syscall.Syscall6(procInfo, pidInfo, uintptr(p.ID), flavor, 0, uintptr(into), size)
}
