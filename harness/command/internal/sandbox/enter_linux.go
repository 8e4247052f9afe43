package sandbox

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supervised says that this system can stop a call and let a [Supervisor] answer it.
const Supervised = true

// Enter puts the calling thread, and each process that it starts, under the
// rules. It sends the filter's listener over a socket, for [Supervisor.Serve].
// The thread must be locked, and is of no other use afterwards.
func Enter(rules Rules, socket int) error {
	if !holdsAdmin() {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
	}
	if rules.Writable != nil {
		if err := denyWrites(rules.Writable); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
	}
	listener, err := installFilter(rules)
	if err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	defer func() { _ = unix.Close(listener) }()
	return unix.Sendmsg(socket, []byte{0}, unix.UnixRights(listener), nil, handOver)
}

// Wrap returns the command line that runs argv under the rules. On Linux, [Enter] sees to that.
func Wrap(_ Rules, argv []string) []string { return argv }

// holdsAdmin reports whether a filter may be set without giving up setuid programs such as sudo.
func holdsAdmin() bool {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	return unix.Capget(&header, &held[0]) == nil && held[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}

func installFilter(rules Rules) (listener int, err error) {
	instructions, err := filter(rules)
	if err != nil {
		return 0, err
	}
	program := &unix.SockFprog{Len: uint16(len(instructions)), Filter: (*unix.SockFilter)(unsafe.Pointer(&instructions[0]))}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		// Without SPEC_ALLOW, older kernels slow a filtered process down.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(program)))
		return fd, errno
	}
	// Since Linux 5.19, a signal need not interrupt a call that mishap has begun to carry out.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(0)
	}
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// denyWrites is a second wall, behind the supervisor. It does nothing where Landlock is
// missing, or so old that it would forbid every move between folders.
func denyWrites(writable []string) error {
	const onFiles = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	const onFolders = onFiles | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || version < 2 {
		return nil
	}
	handled := &unix.LandlockRulesetAttr{Handled_access_fs: onFolders}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(handled)), unsafe.Sizeof(*handled), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	for _, path := range append(writable, "/proc", "/dev") { // the supervisor tells their harmless files from the rest
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			continue // the supervisor makes it, if it is ever written
		}
		rule := &unix.LandlockPathBeneathAttr{Allowed_access: onFiles, Parent_fd: int32(fd)}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rule.Allowed_access = onFolders
		}
		_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(rule)))
		if _ = unix.Close(fd); errno != 0 {
			return errno
		}
	}
	if _, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
