package supervisor

import (
	"encoding/binary"
	"errors"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
)

// changingOpen has the flags of an open that may change a file.
const changingOpen = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// Where a filter finds the facts of a call. An argument's low half comes first.
const (
	numberAt = 0
	archAt   = 4
	argsAt   = 16
)

// x32 marks the calls of a second ABI on amd64.
const x32 = 0x40000000

var (
	allow   = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	stop    = bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
	absent  = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	pretend = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO}
)

func load(offset int) bpf.Instruction { return bpf.LoadAbsolute{Off: uint32(offset), Size: 4} }

// choose ends a call one way if an argument passes a test, and another if not.
func choose(arg int, test bpf.JumpTest, value uint32, yes, no bpf.Instruction) []bpf.Instruction {
	return []bpf.Instruction{load(argsAt + 8*arg), bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, yes, no}
}

// Filter returns the program that picks the calls to stop.
func (s *Supervisor) Filter() ([]byte, error) {
	if auditArch == 0 {
		return nil, errors.New("only amd64 and arm64 are supported")
	}
	foreign := absent // the table knows no other ABI's numbers
	if s.View == nil {
		foreign = allow
	}
	program := []bpf.Instruction{
		load(archAt), bpf.JumpIf{Cond: bpf.JumpEqual, Val: auditArch, SkipTrue: 1}, foreign,
		load(numberAt), bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32, SkipTrue: 1}, foreign,
	}
	on := func(number int, then ...bpf.Instruction) {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: uint8(len(then))})
		program = append(program, then...)
	}
	for _, number := range bypasses {
		on(number, absent)
	}
	// A process that hides its memory could not be answered for.
	on(unix.SYS_PRCTL, choose(0, bpf.JumpEqual, unix.PR_SET_DUMPABLE, pretend, allow)...)

	for number, call := range fileCalls() {
		switch {
		case s.Reads || call.changes():
			on(number, stop)
		case call.opens():
			on(number, choose(call.flags, bpf.JumpBitsSet, changingOpen, stop, allow)...)
		}
	}
	if s.Reads {
		on(unix.SYS_GETCWD, stop)
	}
	for number := range dataCalls {
		if s.Watcher != nil || s.Editor != nil && number != unix.SYS_SENDTO {
			on(number, stop)
		}
	}
	if s.Editor != nil {
		const command = 1
		on(unix.SYS_FCNTL, load(argsAt+8*command), bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.F_SETLK, SkipTrue: 1},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.F_OFD_SETLK, SkipFalse: 1}, stop, allow)
	}
	on(unix.SYS_BIND, stop)
	on(unix.SYS_CONNECT, stop)
	if s.Route != nil {
		const addressLength, flags, signal = 5, 2, 1
		on(unix.SYS_SENDTO, choose(addressLength, bpf.JumpEqual, 0, allow, stop)...)
		on(unix.SYS_SENDMSG, choose(flags, bpf.JumpEqual, sandbox.HandOver, allow, stop)...)
		on(unix.SYS_SENDMMSG, stop)
		on(unix.SYS_LISTEN, stop)
		on(unix.SYS_KILL, choose(signal, bpf.JumpEqual, 0, allow, stop)...)
	}
	instructions, err := bpf.Assemble(append(program, allow))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, instructions)
}
