package supervisor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
)

// maxEdit is the size of the longest write that the editor is given.
const maxEdit = 64 << 20

// carry hands an edit to the editor, and ends the call. Done does that if the edit was applied, and usual if it was left.
func (s *Supervisor) carry(t *trap, e *Edit, done, usual func()) {
	applied := false
	if apply := e.Apply; apply != nil {
		e.Apply = func() error {
			applied = true
			return apply()
		}
	}
	switch err := s.Editor.Edit(e); {
	case err != nil:
		t.fail(err)
	case applied:
		done()
	default:
		usual()
	}
}

// editOpenFile answers a call on a descriptor, whose link under /proc is given.
func (s *Supervisor) editOpenFile(t *trap, link string) (slow func()) {
	path := s.files().OriginalPath(link)
	if s.Editor == nil || !isNamedFile(link) || !s.Editor.Covers(path) || s.exempts(t) {
		t.proceed()
		return nil
	}
	return func() {
		switch e := (&Edit{Path: path}); {
		case !isRegular(link):
			t.proceed()
		case t.number == unix.SYS_FCNTL:
			s.lock(t, e)
		case t.number == unix.SYS_FTRUNCATE:
			e.Op, e.Offset = Truncate, int64(t.args[1])
			e.Apply = func() error { return unix.Truncate(link, e.Offset) }
			s.carry(t, e, func() { t.finish(0, nil) }, t.proceed)
		default:
			s.write(t, e)
		}
	}
}

func isNamedFile(link string) bool {
	return strings.HasPrefix(link, "/") && !strings.HasSuffix(link, " (deleted)") && !isHarmless(link)
}

func isRegular(place string) bool {
	info, err := os.Lstat(place)
	return err == nil && info.Mode().IsRegular()
}

func (s *Supervisor) lock(t *trap, e *Edit) {
	var lock struct { // the start of the kernel's struct flock
		Type  int16
		_     [6]byte
		Start int64
	}
	data, _ := t.read(t.args[2], binary.Size(lock)) // too little does not decode
	if _, err := binary.Decode(data, binary.NativeEndian, &lock); err != nil {
		t.proceed()
		return
	}
	if e.Op, e.Offset = Unlock, lock.Start; lock.Type == unix.F_WRLCK {
		e.Op = Lock
	}
	s.carry(t, e, nil, t.proceed)
}

// write leaves to the process what it cannot make in its place, as when data comes from another descriptor.
func (s *Supervisor) write(t *trap, e *Edit) {
	fd := t.arg(0)
	var flags int
	info, _ := os.ReadFile(t.proc(fmt.Sprint("fdinfo/", fd))) // nothing does not scan
	_, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &e.Offset, &flags)
	if e.Data = t.written(); err != nil || len(e.Data) == 0 || flags&unix.O_ACCMODE == unix.O_RDONLY {
		t.proceed()
		return
	}
	file, err := os.OpenFile(t.descriptor(fd), os.O_WRONLY|flags&(unix.O_APPEND|unix.O_SYNC), 0)
	if err != nil {
		t.proceed()
		return
	}
	defer func() { _ = file.Close() }()
	positioned := t.number != unix.SYS_WRITE && t.number != unix.SYS_WRITEV && int64(t.args[3]) >= 0
	if positioned {
		e.Offset = int64(t.args[3])
	}
	e.Op, e.Appends = Write, flags&unix.O_APPEND != 0
	e.Apply = func() error {
		if _, err := file.Seek(e.Offset, io.SeekStart); err != nil {
			return err
		}
		_, err := file.Write(e.Data)
		return err
	}
	s.carry(t, e, func() {
		end, _ := file.Seek(0, io.SeekCurrent) // it has just been written
		_ = file.Close()                       // a program that is open for writing cannot be run
		if positioned || t.seek(fd, end) == nil || e.Appends {
			t.finish(len(e.Data), nil)
		} else {
			t.proceed() // the same bytes go to the same place, and the descriptor moves on
		}
	}, t.proceed)
}

// written returns the bytes of a write, or nil if they are not all to be had.
func (t *trap) written() (data []byte) {
	const vectorSize, mostVectors = 16, 1024
	parts := [][2]uint64{{t.args[1], t.args[2]}} // addresses and sizes
	switch t.number {
	case unix.SYS_WRITE, unix.SYS_PWRITE64:
	case unix.SYS_WRITEV, unix.SYS_PWRITEV, unix.SYS_PWRITEV2:
		if t.args[2] > mostVectors || t.number == unix.SYS_PWRITEV2 && t.arg(5) != 0 {
			return nil
		}
		parts = make([][2]uint64, t.args[2])
		vectors, _ := t.read(t.args[1], vectorSize*len(parts)) // too little does not decode
		if _, err := binary.Decode(vectors, binary.NativeEndian, parts); err != nil {
			return nil
		}
	default:
		return nil
	}
	for _, part := range parts {
		if part[1] > uint64(maxEdit-len(data)) {
			return nil
		}
		more, err := t.read(part[0], int(part[1]))
		if err != nil || len(more) < int(part[1]) {
			return nil
		}
		data = append(data, more...)
	}
	return data
}

// seek moves one of the process's descriptors. Docker's default settings do not allow that.
func (t *trap) seek(fd int, offset int64) error {
	process, err := unix.PidfdOpen(field(int(t.thread), "Tgid"), 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(process) }()
	same, err := unix.PidfdGetfd(process, fd, 0)
	if err != nil {
		return err
	}
	_, err = unix.Seek(same, offset, io.SeekStart)
	return errors.Join(err, unix.Close(same))
}

// editByName returns the edit that a call on names would make, or nil if the editor has no use for it.
func (s *Supervisor) editByName(t *trap, call fileCall, uses []use) *Edit {
	first, last := uses[0], uses[len(uses)-1]
	if s.Editor == nil || !s.Editor.Covers(first.Name) && !s.Editor.Covers(last.Name) ||
		!isRegular(s.files().Find(first.Name)) || first.place+last.place != "" || s.exempts(t) {
		return nil
	}
	onPlaces := func(change func(from, to string) error) func() error {
		return func() (err error) {
			places := []string{first.Name, last.Name}
			for i := 0; i < len(uses) && s.View != nil && err == nil; i++ {
				places[i], err = s.prepare(t, call, &uses[i])
			}
			if err != nil {
				return err
			}
			return change(places[0], places[1])
		}
	}
	_, missing := os.Lstat(s.files().Find(last.Name))
	flags := 0
	if t.number == unix.SYS_RENAMEAT2 {
		flags = t.arg(4)
	}
	rename := onPlaces(func(from, to string) error {
		return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, uint(flags))
	})
	switch renames := last.change == view.Replace && (flags == 0 || flags == unix.RENAME_NOREPLACE && missing != nil); {
	case first.change == view.Rewrite, t.number == unix.SYS_TRUNCATE && t.args[1] == 0:
		return &Edit{Op: Truncate, Path: first.Name}
	case first.change == view.Unlink:
		return &Edit{Op: Remove, Path: first.Name, Apply: onPlaces(func(place, _ string) error { return unix.Unlink(place) })}
	case renames && s.Editor.Covers(last.Name):
		return &Edit{Op: Replace, Path: last.Name, From: first.Name, Apply: rename}
	case renames:
		return &Edit{Op: Remove, Path: first.Name, Apply: rename}
	case len(uses) == 2 && last.change == view.Create && missing != nil && s.Editor.Covers(last.Name):
		return &Edit{Op: Replace, Path: last.Name, From: first.Name, Apply: onPlaces(unix.Link)}
	}
	return nil
}
