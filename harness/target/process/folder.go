package process

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// Where there is no supervisor, as on macOS, mishap goes by the agent's folder:
// a recording looks it over, and an offline run works in a copy.

// maxFolderFiles is above any project's own files, once its packages are left out.
const maxFolderFiles = 50_000

// walkFolder visits the agent's own files, and the roots of the trees that it leaves out.
func (a *agent) walkFolder(visit func(name string, info fs.FileInfo, leftOut bool) error) error {
	root, count := a.places.path("."), 0
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return nil // it has just gone, or the agent could not read it either
		}
		if count++; count > maxFolderFiles {
			return fmt.Errorf(
				"%s has over %d files, too many to give each run a copy; start the agent in a smaller folder",
				root,
				maxFolderFiles,
			)
		}
		name, _ := filepath.Rel(root, path) // both are absolute
		leftOut := touch.IsToolchain(name) || info.Name() == ".git" || info.Name() == a.OutputFolder ||
			filepath.Dir(path) == scratchRoot()
		if err := visit(name, info, leftOut); err != nil || !leftOut || !info.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

// copyFolder gives the run a copy of the agent's folder, as it was before the recording.
func (r *run) copyFolder() error {
	r.folder = r.path("folder")
	if err := os.Mkdir(r.folder, 0o700); err != nil {
		return err
	}
	var linked []string
	return r.walkFolder(func(name string, info fs.FileInfo, leftOut bool) error {
		from, to := r.places.path("./"+name), filepath.Join(r.folder, name)
		holds := func(root string) bool { return view.Within(from, root) }
		switch {
		case slices.ContainsFunc(linked, holds):
			return nil
		case leftOut, slices.ContainsFunc(r.files.writable, holds):
			linked = append(linked, from)
			return os.Symlink(from, to)
		case slices.ContainsFunc(r.files.absent, holds):
			return nil
		case info.IsDir():
			return os.Mkdir(to, 0o700)
		}
		return view.Copy(from, to, info)
	})
}

// A folderWatch finds the changes to the agent's folder by comparing it with how it was.
type folderWatch struct {
	*watcher
	looking sync.Mutex
	last    map[string]fs.FileInfo
}

func watchFolder(w *watcher) *folderWatch {
	f := &folderWatch{watcher: w}
	f.last = f.list()
	return f
}

func (f *folderWatch) list() map[string]fs.FileInfo {
	found := map[string]fs.FileInfo{}
	_ = f.walkFolder(func(name string, info fs.FileInfo, leftOut bool) error { // too large a folder is refused offline
		if !leftOut {
			found[f.places.path("./"+name)] = info
		}
		return nil
	})
	return found
}

// look reports what has changed since the last look.
func (f *folderWatch) look() {
	f.looking.Lock()
	defer f.looking.Unlock()
	now := f.list()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		info, before := now[path], f.last[path]
		switch {
		case before != nil && (info.IsDir() || info.Size() == before.Size() && info.ModTime().Equal(before.ModTime())):
		case info.IsDir():
			f.Touched(event.CreateFolder, path)
		case info.Size() > 0 && tape.CheckDestination(path) == nil: // the tape, as it grows
		case before == nil:
			f.Touched(event.CreateFile, path)
			fallthrough
		default:
			f.Touched(event.WriteFile, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f.last)) {
		if now[path] == nil {
			f.Touched(event.RemoveFile, path)
		}
	}
	f.last = now
}
