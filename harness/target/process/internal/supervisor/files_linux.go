package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

// A use is one path of a call, and what the call does to it.
type use struct {
	view.Path
	arg    pathArg
	change view.Change
	// place is where the call is to be made. It ends in a slash if the name did.
	place string
}

// harmless matches the system's files that can be written with no effect on anything else.
var harmless = regexp.MustCompile(
	`^/dev/(null|zero|full|u?random|tty|ptmx|pts/\d+|std(in|out|err)|fd/\d+|nvidia.*|dri/.*)$` +
		`|^/proc/(self|thread-self|\d+)/|^/memfd:`,
)

func isHarmless(path string) bool { return harmless.MatchString(path) }

// realFiles resolves names where there is no view.
var realFiles = view.New(view.Options{Folder: "\x00", Real: []string{"/"}})

func (s *Supervisor) files() *view.View {
	if s.View == nil {
		return realFiles
	}
	return s.View
}

func (s *Supervisor) fileCall(t *trap, call fileCall) (slow func()) {
	changes := call.changes() || call.opens() && t.arg(call.flags)&changingOpen != 0
	if !changes && s.Watcher == nil && s.Instead == nil && s.files().Empty() {
		t.proceed()
		return nil
	}
	var uses []use
	for _, arg := range call.paths {
		u, err := s.resolve(t, call, arg)
		switch {
		case errors.Is(err, errNoName) && changes:
			s.relabelOpenFile(t, arg)
			return nil
		case err != nil && changes && s.View != nil:
			t.fail(err)
			return nil
		case err != nil:
			t.proceed() // the kernel finds the same fault
			return nil
		}
		uses = append(uses, u)
	}
	if s.Watcher != nil {
		s.notify(t, call, uses)
	}
	if !changes {
		return s.look(t, call, uses[0])
	}
	return func() {
		usual := func() { s.change(t, call, uses) }
		if e := s.editByName(t, call, uses); e != nil {
			s.carry(t, e, func() { t.finish(0, nil) }, usual)
		} else {
			usual()
		}
	}
}

var errNoName = errors.New("the call is on a descriptor")

// resolve works out which file an argument means, and what is done to it.
func (s *Supervisor) resolve(t *trap, call fileCall, arg pathArg) (u use, err error) {
	if arg.name == none || t.args[arg.name] == 0 {
		return u, errNoName
	}
	name, err := t.readString(t.args[arg.name])
	if err != nil {
		return u, err
	} else if name == "" {
		return u, errNoName
	}
	u = use{arg: arg, change: arg.change}
	follow := arg.follow
	switch flags := t.arg(call.flags); {
	case call.opens():
		u.change = openChange(flags)
		follow = flags&unix.O_NOFOLLOW == 0 && u.change != view.Create
	case call.flags == 0:
	case arg.change == view.Unlink && flags&unix.AT_REMOVEDIR != 0:
		u.change = view.RemoveFolder
	case arg.change != view.Create:
		follow = follow && flags&unix.AT_SYMLINK_NOFOLLOW == 0 || flags&unix.AT_SYMLINK_FOLLOW != 0
	}
	if strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/.") {
		follow = true
		u.place = "/"
	}
	folder := unix.AT_FDCWD
	if arg.folder != none {
		folder = t.arg(arg.folder)
	}
	u.Path, err = s.resolveName(t, folder, name, follow)
	return u, err
}

func (s *Supervisor) resolveName(t *trap, folder int, name string, follow bool) (view.Path, error) {
	if !filepath.IsAbs(name) {
		base, err := t.folder(folder)
		if err != nil {
			return view.Path{}, err
		} else if !filepath.IsAbs(base) {
			return view.Path{}, unix.ENOTDIR
		}
		name = base + "/" + name
	}
	return s.files().Resolve(name, follow)
}

func openChange(flags int) view.Change {
	switch {
	case flags&changingOpen == 0:
		return look
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return view.Relabel // the name is a folder's
	case flags&unix.O_CREAT != 0 && flags&unix.O_EXCL != 0:
		return view.Create
	case flags&unix.O_TRUNC != 0:
		return view.Rewrite
	}
	return view.Edit
}

// relabelOpenFile answers a change of mode, owner or times through a
// descriptor. A real file can be open for reading only, and keeps its own.
func (s *Supervisor) relabelOpenFile(t *trap, arg pathArg) {
	if s.View == nil || arg.change != view.Relabel || arg.folder == none {
		t.proceed()
		return
	}
	path, _ := t.folder(t.arg(arg.folder))
	if filepath.IsAbs(path) && s.files().OriginalPath(path) == path && !s.View.IsReal(path) && !isHarmless(path) {
		t.finish(0, nil)
	} else {
		t.proceed()
	}
}

// look answers a call that changes nothing.
func (s *Supervisor) look(t *trap, call fileCall, u use) (slow func()) {
	files := s.files()
	place := files.Find(u.Name)
	if place != u.Name && s.Found != nil {
		s.Found()
	}
	if !call.inPlace {
		place = files.Look(u.Name)
	}
	if call.opens() && s.Instead != nil {
		if other := s.Instead(u.Name); other != "" && !s.exempts(t) {
			place = other
		}
	}
	if place == u.Name && !u.ThroughView || view.IsSystem(u.Name) {
		t.proceed()
		return nil
	}
	u.place = place + u.place
	switch {
	case call.inPlace:
		return func() { s.retryAt(t, u) }
	case call.opens():
		return func() {
			if _, err := files.List(u.Name); err != nil {
				t.fail(err)
			} else {
				emulate(t, call, []use{u})
			}
		}
	}
	emulate(t, call, []use{u})
	return nil
}

// retryAt has the process itself repeat a call on the file's place.
func (s *Supervisor) retryAt(t *trap, u use) {
	if name, _ := t.readString(t.args[u.arg.name]); name == u.place {
		t.proceed() // this is the repeat
	} else if _, err := os.Stat(u.place); err != nil {
		t.fail(err) // as for most folders of a PATH
	} else if t.retry(u.arg.name, []byte(u.place+"\x00"), false) != nil {
		s.Refused(event.Run, u.Name)
	}
}

// change carries out a call that changes files, in the view.
func (s *Supervisor) change(t *trap, call fileCall, uses []use) {
	if s.View == nil || !slices.ContainsFunc(uses, func(u use) bool { return u.ThroughView || !s.isOpen(u.Name) }) {
		t.proceed()
		return
	}
	for i := range uses {
		u := &uses[i]
		place, err := s.prepare(t, call, u)
		if errors.Is(err, view.ErrSpecial) {
			s.Refused(event.WriteFile, u.Name)
		}
		if err != nil {
			t.fail(err)
			return
		}
		u.place = place + u.place
	}
	emulate(t, call, uses)
}

// isOpen reports whether the process can be left to change a path itself.
func (s *Supervisor) isOpen(path string) bool {
	return isHarmless(path) || slices.ContainsFunc(s.Writable, func(root string) bool {
		return view.Within(path, root) && path != root // making or replacing the root is a change of its folder
	})
}

func (s *Supervisor) prepare(t *trap, call fileCall, u *use) (place string, err error) {
	if rest, ok := strings.CutPrefix(u.Name, "/proc/self/"); ok {
		return t.proc(rest), nil // as when a file with no name is given one
	}
	if s.View.IsReal(u.Name) || isHarmless(u.Name) {
		return u.Name, nil
	}
	_, missing := os.Lstat(s.View.Find(u.Name))
	switch {
	case missing != nil && !makes(t, call, u.change):
		return "", missing
	case missing == nil && u.change == view.Create:
		return "", unix.EEXIST
	case view.IsSystem(u.Name) && missing != nil:
		return "", unix.EACCES
	case view.IsSystem(u.Name):
		return "", view.ErrSpecial
	}
	if place, err = s.View.Prepare(u.Name, u.change); err == nil && s.Changed != nil {
		s.Changed(u.Name)
	}
	return place, err
}

// makes reports whether a call would make its file if that were missing.
func makes(t *trap, call fileCall, change view.Change) bool {
	if call.opens() {
		return t.arg(call.flags)&unix.O_CREAT != 0
	}
	return change.Makes() && t.number != unix.SYS_TRUNCATE
}

// workingFolder answers getcwd for a process that has entered a folder of the view's.
func (s *Supervisor) workingFolder(t *trap) {
	place, err := t.folder(unix.AT_FDCWD)
	switch path := s.files().OriginalPath(place); {
	case err != nil || path == place:
		t.proceed()
	case len(path) >= int(t.args[1]):
		t.fail(unix.ERANGE)
	default:
		t.finish(len(path)+1, t.write(t.args[0], []byte(path+"\x00")))
	}
}
