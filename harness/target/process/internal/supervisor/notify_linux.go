package supervisor

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

// notify lets the watcher know what a call is about to do. It leaves out a call that is bound to fail.
func (s *Supervisor) notify(t *trap, call fileCall, uses []use) {
	for _, u := range uses {
		if u.change == look || call.opens() && t.arg(call.flags)&unix.O_RDWR != 0 {
			s.Watcher.Looked(u.Name)
		}
		if u.change == look || u.change == enter || isHarmless(u.Name) {
			continue
		}
		act, fails := s.actOf(t, call, u)
		if fails {
			return
		}
		if act != "" && s.watches(t) {
			s.Watcher.Touched(act, u.Name)
		}
		if call.opens() && t.arg(call.flags)&unix.O_APPEND != 0 && s.watches(t) {
			s.Watcher.Appends(u.Name)
		}
	}
}

// actOf names what a call does to a path. It is empty if the contents stay as they are, so far.
func (s *Supervisor) actOf(t *trap, call fileCall, u use) (act event.Act, fails bool) {
	files := s.files()
	info, missing := os.Lstat(files.Find(u.Name))
	if missing != nil {
		fails = !makes(t, call, u.change) || unix.Access(files.Find(filepath.Dir(u.Name)), unix.W_OK) != nil
		if call.opens() || u.change != view.Create {
			return event.CreateFile, fails
		}
		return event.CreateFolder, fails
	}
	switch u.change {
	case run:
		return event.Run, !info.Mode().IsRegular()
	case view.Create:
		return "", true
	case view.Rewrite, view.Replace:
		return event.WriteFile, false
	case view.Unlink, view.RemoveFolder, view.Move:
		return event.RemoveFile, false
	case view.Relabel:
		if !call.opens() && len(call.paths) == 1 {
			return event.ChangeMode, false
		}
	}
	if t.number == unix.SYS_TRUNCATE {
		return event.WriteFile, false
	}
	return "", false
}
