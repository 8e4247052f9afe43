package warm

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
)

const (
	// forkLimit is how long a fork may take to enter the sandbox, on however busy a machine.
	forkLimit = time.Minute
	// killLimit is how long the last of a fork's processes may take to die.
	killLimit = 5 * time.Second
)

var errLost = errors.New("the process that warm starts are forked from was killed")

// A Start is one start of the agent, whose Python a template may stand in for.
type Start struct {
	Template   *Template
	Reaper     *reaper.Reaper
	Supervisor *supervisor.Supervisor
	// Rules are those that the command itself is under.
	Rules sandbox.Rules
	// Equivalent reports whether the template's value of a variable serves as well as the start's.
	Equivalent func(name, value, templates string) bool
	// Owns reports whether the run has changed a file. It is nil if it has changed none.
	Owns func(path string) bool
	// Cold is told why a process had to do its imports itself.
	Cold func(why error)

	mu    sync.Mutex
	forks []*fork
	ended bool
}

// A fork is a copy of a template that does the work of a stub.
type fork struct {
	graft reaper.Graft
	// keeper is the line to its parent, and line its own.
	keeper, line line
	agent        *os.Process
	premise      premise
	// gone is closed when the keeper has no process left, or is lost.
	gone chan struct{}
	lost bool
}

// Serve answers a connection to the socket, until the process on it has ended.
func (s *Start) Serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	stub := newLine(conn)
	var m message
	if stub.receive(&m) != nil {
		return
	} else if m.Sets != nil {
		s.noteSetting(m.PID, *m.Sets)
		return
	}
	h := m.hello
	f, err := s.fork(h, stub)
	if f == nil {
		if err != nil && process(h.PID).link("exe") != "" { // it may just have been killed
			s.Cold(err)
		}
		return
	}
	// The stub sends a zero once it is ready, and then the number of each signal that it gets.
	for err = stub.assign(roleStub); err == nil; {
		var signal byte
		if signal, err = stub.reader.ReadByte(); err == nil && signal == 0 {
			_ = f.line.send(struct{}{}) // if it has died, its keeper says so
		} else if err == nil {
			_ = f.agent.Signal(syscall.Signal(signal))
		}
	}
	_ = f.agent.Kill() // unless it has ended, the stub was killed
}

func (s *Start) noteSetting(pid int, made setting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.forks {
		if f.agent.Pid == pid {
			f.premise.note(made)
		}
	}
}

// fork returns one that is in the sandbox and waits for a word, or nil if the process is to go on by itself.
func (s *Start) fork(h hello, stub line) (*fork, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || len(s.forks) > 0 { // two forks would have the same ids, where two cold starts do not
		return nil, nil
	}
	l, err := readLaunch(h)
	if !l.sameProgram(s.Template.launch) || !s.Reaper.Launched(h.PID) {
		return nil, nil
	}
	if err = cmp.Or(err, s.Template.fits(l, s)); err != nil {
		return nil, err
	}
	f := &fork{graft: reaper.Graft{Stub: h.PID}, gone: make(chan struct{})}
	f.premise.expected, f.premise.made = s.Template.settings, map[string]bool{}
	if err = f.begin(s.Template); err == nil {
		err = f.enter(s, l)
	}
	if err != nil {
		f.close() // at which the fork exits, having run nothing
		return nil, fmt.Errorf("a fork could not take the place of Python: %w", err)
	}
	s.Reaper.Graft(f.graft)
	s.forks = append(s.forks, f)
	go f.follow(stub)
	return f, nil
}

func (f *fork) begin(t *Template) error {
	var theirs []*os.File
	defer func() { closeAll(theirs) }()
	for _, ours := range []*line{&f.keeper, &f.line} {
		conn, other, err := reaper.SocketPair()
		if err != nil {
			return err
		}
		*ours, theirs = newLine(conn), append(theirs, other)
		_ = conn.SetDeadline(time.Now().Add(forkLimit)) // it is open
	}
	if t.line.sendFiles(theirs) != nil {
		return errLost
	}
	closeAll(theirs)
	var pid int
	_, err := fmt.Fscanln(f.keeper.reader, &f.graft.Keeper, &pid)
	if err == nil {
		f.agent, err = os.FindProcess(pid)
	}
	return err
}

// enter gives the fork what the stub has, and checks that it is as confined.
func (f *fork) enter(s *Start, l launch) error {
	stub, agent := process(f.graft.Stub), process(f.agent.Pid)
	var files []*os.File
	defer func() { closeAll(files) }()
	for _, name := range []string{"fd/1", "fd/2"} {
		// Without a reader, a plain open would wait. The pipe blocks again once it is sent.
		pipe, err := syscall.Open(stub.path(name), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		_ = syscall.SetNonblock(pipe, false) // it is open
		files = append(files, os.NewFile(uintptr(pipe), name))
	}
	confinement, err := confine(agent, stub, s.Rules, &files)
	if err != nil {
		return err
	}
	var changes []string
	for _, name := range s.Template.differences(l) {
		if value, set := l.env[name]; set {
			name += "=" + value
		}
		changes = append(changes, name)
	}
	ignored := slices.DeleteFunc(l.ignored, func(signal int) bool { return slices.Contains(s.Template.ignored, signal) })
	order := map[string]any{
		"sandbox": confinement, "environment": inHex(changes), "arguments": inHex(l.arguments), "ignored": ignored,
		"made": s.Template.made, "watched": slices.Collect(maps.Keys(s.Template.settings)),
	}
	if err := cmp.Or(f.line.sendFiles(files), f.line.send(order)); err != nil {
		return err
	}
	listener, err := reaper.ReceiveFile(f.line.UnixConn)
	if err != nil {
		return err
	}
	go s.Supervisor.Serve(listener, f.graft.Keeper)
	if err := confinedLike(agent, stub); err != nil {
		return err
	}
	_, _ = files[1].Write(s.Template.warnings) // the command may have closed its stderr
	return errors.Join(f.keeper.SetDeadline(time.Time{}), f.line.SetDeadline(time.Time{}))
}

// inHex keeps texts that are not UTF-8 whole.
func inHex(texts []string) (encoded []string) {
	for _, text := range texts {
		encoded = append(encoded, hex.EncodeToString([]byte(text)))
	}
	return encoded
}

// follow tells the stub how the fork has ended: with a code, or minus a signal.
func (f *fork) follow(stub line) {
	defer close(f.gone)
	var code int
	if _, err := fmt.Fscanln(f.keeper.reader, &code); err != nil {
		code, f.lost = -int(syscall.SIGKILL), true
	}
	_, _ = fmt.Fprint(stub, code) // it may have been killed
	_, _ = f.keeper.reader.ReadString('\n')
}

// End kills what is left of the forks, once the command has ended.
// It fails if one was lost on the way, or may have differed from a cold start.
func (s *Start) End() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	for _, f := range s.forks {
		if f.kill() && f.lost {
			err = errLost
		} else if broken := f.premise.check(); broken != nil {
			err = broken
			s.Cold(broken)
		}
		f.close()
	}
	return err
}

// kill goes on until nothing is left, since a process can fork as it is being killed.
func (f *fork) kill() (gone bool) {
	for deadline := time.Now().Add(killLimit); time.Now().Before(deadline); f.graft.Kill() {
		select {
		case <-f.gone:
			return true
		case <-time.After(2 * time.Millisecond):
		}
	}
	return false
}

func (f *fork) close() {
	for _, l := range []line{f.keeper, f.line} {
		if l.UnixConn != nil {
			_ = l.Close()
		}
	}
}

func (l line) sendFiles(files []*os.File) error {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	_, _, err := l.WriteMsgUnix([]byte{0}, syscall.UnixRights(fds...), nil)
	return err
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
