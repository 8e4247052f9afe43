package supervisor

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
)

const auditArch = unix.AUDIT_ARCH_X86_64

// archFileCalls has the older forms of the calls, which only this architecture keeps.
func archFileCalls() map[int]fileCall {
	stat := func(arg int) buffer { return buffer{arg: arg, size: int(unsafe.Sizeof(unix.Stat_t{})), filled: true} }
	return map[int]fileCall{
		unix.SYS_OPEN:       {paths: []pathArg{{none, 0, open, true}}, flags: 1},
		unix.SYS_CREAT:      named(view.Rewrite, true),
		unix.SYS_STAT:       named(look, true, stat(1)),
		unix.SYS_LSTAT:      named(look, false, stat(1)),
		unix.SYS_NEWFSTATAT: at(look, true, 3, stat(2)),
		unix.SYS_ACCESS:     named(look, true),
		unix.SYS_READLINK:   named(look, false, buffer{arg: 1, sizeArg: 2, filled: true}),
		unix.SYS_MKDIR:      named(view.Create, false),
		unix.SYS_MKNOD:      named(view.Create, false),
		unix.SYS_SYMLINK:    {paths: []pathArg{{none, 1, view.Create, false}}, buffers: []buffer{{arg: 0}}},
		unix.SYS_LINK:       {paths: []pathArg{{none, 0, view.Relabel, false}, {none, 1, view.Create, false}}},
		unix.SYS_UNLINK:     named(view.Unlink, false),
		unix.SYS_RMDIR:      named(view.RemoveFolder, false),
		unix.SYS_RENAME:     {paths: []pathArg{{none, 0, view.Move, false}, {none, 1, view.Replace, false}}},
		unix.SYS_RENAMEAT:   renameAt,
		unix.SYS_CHMOD:      named(view.Relabel, true),
		unix.SYS_CHOWN:      named(view.Relabel, true),
		unix.SYS_LCHOWN:     named(view.Relabel, false),
		unix.SYS_UTIME:      named(view.Relabel, true, buffer{arg: 1, size: timesSize / 2}),
		unix.SYS_UTIMES:     named(view.Relabel, true, buffer{arg: 1, size: timesSize}),
		unix.SYS_FUTIMESAT:  at(view.Relabel, true, 0, buffer{arg: 2, size: timesSize}),
	}
}

// makesDescriptor reports whether a call other than open returns one.
func makesDescriptor(number int) bool { return number == unix.SYS_CREAT }

// registers returns the stack pointer, and the registers that hold a call's first arguments.
func registers(r *unix.PtraceRegs) (stack uint64, args []*uint64) {
	return r.Rsp, []*uint64{&r.Rdi, &r.Rsi, &r.Rdx}
}
