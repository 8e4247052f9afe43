package supervisor

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const auditArch = unix.AUDIT_ARCH_AARCH64

func archFileCalls() map[int]fileCall {
	return map[int]fileCall{
		unix.SYS_NEWFSTATAT: at(look, true, 3, buffer{arg: 2, size: int(unsafe.Sizeof(unix.Stat_t{})), filled: true}),
		unix.SYS_RENAMEAT:   renameAt,
	}
}

// makesDescriptor reports whether a call other than open returns one.
func makesDescriptor(int) bool { return false }

// registers returns the stack pointer, and the registers that hold a call's first arguments.
func registers(r *unix.PtraceRegs) (stack uint64, args []*uint64) {
	return r.Sp, []*uint64{&r.Regs[0], &r.Regs[1], &r.Regs[2]}
}
