package reaper

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
)

// spawn starts the command's first process from a thread that does nothing else.
// A sandbox, capabilities and the parent-death signal all belong to a thread.
func spawn(command Command, files *net.UnixConn) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		pid, err = forkAndExec(command, files)
		close(done)
		select {} // the command would be killed if the thread ended
	}()
	<-done
	return pid, err
}

func forkAndExec(command Command, files *net.UnixConn) (pid int, err error) {
	err = dropCapabilities()
	if err == nil && command.Sandbox != nil {
		err = enterSandbox(*command.Sandbox, files)
	}
	if err != nil {
		if command.supervised() {
			sendFile(files, nil, err) // in place of the filter's listener
		}
		return 0, err
	}
	// From here on, files are those of the command's view, where its set-up may have put the program.
	if command.Dir != "" {
		if err := os.Chdir(command.Dir); err != nil {
			return 0, err
		}
	}
	for _, entry := range command.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			_ = os.Setenv("PATH", path) // for LookPath, which reports a bad one
		}
	}
	program, err := exec.LookPath(command.Argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, errors.Unwrap(err)
	}
	argv := command.Argv
	if command.Sandbox != nil {
		program, argv = sandbox.Wrap(*command.Sandbox, program, argv)
	}
	attributes := &syscall.SysProcAttr{Setpgid: true, Pgid: command.Group}
	dieWithReaper(attributes)
	return syscall.ForkExec(
		program,
		argv,
		&syscall.ProcAttr{Env: command.Env, Files: []uintptr{0, 1, 2}, Sys: attributes},
	)
}

func enterSandbox(rules sandbox.Rules, files *net.UnixConn) (err error) {
	raw, err := files.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) { err = sandbox.Enter(rules, int(fd)) })
	return errors.Join(closed, err)
}
