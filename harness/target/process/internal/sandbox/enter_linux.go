package sandbox

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HandOver is the flags of the one sendmsg that a filter must let by: the one
// that brings its listener to mishap. No program has a use for them together.
const HandOver = unix.MSG_NOSIGNAL | unix.MSG_CONFIRM | unix.MSG_DONTROUTE | unix.MSG_EOR

// The flags that a filter is installed with.
const (
	// OldFilterFlags are for a kernel that refuses the others. Without SPEC_ALLOW, it slows a filtered process down.
	OldFilterFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	// FilterFlags need Linux 5.19. With them, no signal interrupts a call that mishap has begun to carry out.
	FilterFlags = OldFilterFlags | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
)

// Unsupervised returns what can be denied without a supervisor. Landlock cannot tell one host from another.
func Unsupervised() Support { return Support{DeniesWrites: hasLandlock()} }

// Enter puts the calling thread, and each process that it starts, under the
// rules. It sends the filter's listener over a socket.
// The thread must be locked, and is of no other use afterwards.
func Enter(rules Rules, socket int) error {
	if !Holds(unix.CAP_SYS_ADMIN) { // with that, setuid programs such as sudo need not be given up
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
	}
	if err := denyWrites(rules); err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	if rules.Filter == nil {
		return nil
	}
	listener, err := installFilter(rules.Filter)
	if err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	defer func() { _ = unix.Close(listener) }()
	return unix.Sendmsg(socket, []byte{0}, unix.UnixRights(listener), nil, HandOver)
}

// Wrap returns what to start so as to run a program under the rules. On Linux, [Enter] sees to that.
func Wrap(_ Rules, program string, argv []string) (string, []string) { return program, argv }

// Holds reports whether this thread has a capability.
func Holds(capability int) bool {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	return unix.Capget(&header, &held[0]) == nil && held[0].Effective&(1<<capability) != 0
}

func installFilter(filter []byte) (listener int, err error) {
	program := &unix.SockFprog{
		Len:    uint16(len(filter) / unix.SizeofSockFilter),
		Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0])),
	}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(
			unix.SYS_SECCOMP,
			unix.SECCOMP_SET_MODE_FILTER,
			flags,
			uintptr(unsafe.Pointer(program)),
		)
		return fd, errno
	}
	fd, errno := install(FilterFlags)
	if errno == unix.EINVAL {
		fd, errno = install(OldFilterFlags)
	}
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// hasLandlock reports false for its first version too, which forbids every move between folders.
func hasLandlock() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= 2
}

// denyWrites backs a supervisor up, and is the only protection where there is none.
func denyWrites(rules Rules) error {
	ruleset, err := Ruleset(rules)
	if ruleset == nil {
		return err
	}
	defer func() { _ = ruleset.Close() }()
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset.Fd(), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// Ruleset returns what Landlock is to hold a process to. It is nil if the rules or the system leave Landlock out.
func Ruleset(rules Rules) (*os.File, error) {
	if rules.Writable == nil || !hasLandlock() {
		return nil, nil
	}
	const onFiles = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	const onFolders = onFiles | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	system := []string{"/dev/null", "/dev/zero", "/dev/tty", "/dev/ptmx", "/dev/pts"}
	if rules.Filter != nil {
		system = []string{"/proc", "/dev"} // the supervisor tells their harmless files from the rest
	}
	handled := &unix.LandlockRulesetAttr{Handled_access_fs: onFolders}
	ruleset, _, errno := unix.Syscall(
		unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(handled)),
		unsafe.Sizeof(*handled),
		0,
	)
	if errno != 0 {
		return nil, errno
	}
	for _, path := range append(system, rules.Writable...) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			continue // the supervisor makes it, if it is ever written
		}
		rule := &unix.LandlockPathBeneathAttr{Allowed_access: onFiles, Parent_fd: int32(fd)}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rule.Allowed_access = onFolders
		}
		_, _, errno = unix.Syscall(
			unix.SYS_LANDLOCK_ADD_RULE,
			ruleset,
			unix.LANDLOCK_RULE_PATH_BENEATH,
			uintptr(unsafe.Pointer(rule)),
		)
		if _ = unix.Close(fd); errno != 0 {
			_ = unix.Close(int(ruleset))
			return nil, errno
		}
	}
	return os.NewFile(ruleset, "landlock"), nil
}
