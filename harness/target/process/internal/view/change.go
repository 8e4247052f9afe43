package view

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Change is what is about to be done to a path.
type Change int

// The changes.
const (
	Create       Change = iota + 1 // make something where nothing may be yet
	Edit                           // write to a file, or make it
	Rewrite                        // the same, but what it held does not matter
	Relabel                        // set its mode, owner or times, or link to it
	Unlink                         // remove a file
	RemoveFolder                   // remove an empty folder
	Move                           // rename it, with all that it holds
	Replace                        // rename something to it
)

// Makes reports whether the change can be made where nothing is.
func (c Change) Makes() bool { return c == Create || c == Edit || c == Rewrite || c == Replace }

// ErrSpecial is the answer to a write that would reach a real pipe or device.
var ErrSpecial = errors.New("not a regular file")

// Prepare returns the place at which to make a change, having copied there
// whatever the change needs. It fails where the real change would.
func (v *View) Prepare(path string, change Change) (string, error) {
	if place := v.Find(path); place != path || v.IsReal(path) {
		return place, nil
	}
	if v.Shared != nil && v.IsShared(path) {
		return v.Shared.Prepare(path, change)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.owns(path) {
		return v.Folder + path, nil
	}
	return v.Folder + path, v.take(path, change)
}

func (v *View) take(path string, change Change) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) && change.Makes() {
		if err := mayChangeFolderOf(path); err != nil {
			return err
		}
		return v.own(path)
	} else if err != nil {
		return err
	}
	if err := v.mayChange(path, info, change); err != nil {
		return err
	}
	if info.IsDir() && change == Relabel {
		return v.mirror(path) // it stands for the folder, without a copy of all below
	}
	if err := v.mirror(filepath.Dir(path)); err != nil {
		return err
	}
	if change == Rewrite || change == Unlink || change == RemoveFolder {
		err = replaceWithBlank(v.Folder+path, info)
	} else {
		err = v.copyIn(path)
	}
	if err == nil {
		v.owned[path] = true
	}
	return err
}

// Hide makes a path look absent.
func (v *View) Hide(path string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if _, err := os.Lstat(path); err != nil || path == "/" || v.IsReal(path) || v.owns(path) {
		return nil
	}
	return v.own(path)
}

// own takes a path, and leaves nothing there.
func (v *View) own(path string) error {
	if err := v.mirror(filepath.Dir(path)); err != nil {
		return err
	}
	v.owned[path] = true
	return os.RemoveAll(v.Folder + path)
}

func (v *View) mayChange(path string, info fs.FileInfo, change Change) error {
	switch writes := change == Edit || change == Rewrite; {
	case change == Create:
		return syscall.EEXIST
	case change == Relabel:
		return nil
	case info.IsDir() && (writes || change == Unlink):
		return syscall.EISDIR
	case !info.IsDir() && change == RemoveFolder:
		return syscall.ENOTDIR
	case writes && info.Mode().Type() == fs.ModeSymlink:
		return syscall.ELOOP // it was opened with O_NOFOLLOW
	case writes && !info.Mode().IsRegular():
		return ErrSpecial
	case writes:
		return unix.Access(path, unix.W_OK)
	case change == RemoveFolder && !v.looksEmpty(path):
		return syscall.ENOTEMPTY
	}
	return mayChangeFolderOf(path)
}

func mayChangeFolderOf(path string) error {
	return unix.Access(filepath.Dir(path)+"/", unix.W_OK|unix.X_OK)
}

func (v *View) looksEmpty(folder string) bool {
	realEntries, _ := os.ReadDir(folder) // one that cannot be read shows no entry
	for _, entry := range realEntries {
		if !v.owned[filepath.Join(folder, entry.Name())] {
			return false
		}
	}
	ownEntries, _ := os.ReadDir(v.Folder + folder)
	return len(ownEntries) == 0
}

// mirror makes an empty likeness of a real folder, and of those above it.
func (v *View) mirror(folder string) error {
	if v.changed[folder] {
		return nil
	}
	info, err := os.Stat(folder)
	if err == nil && folder != "/" {
		err = v.mirror(filepath.Dir(folder))
	}
	if err == nil {
		err = os.MkdirAll(v.Folder+folder, 0o700)
	}
	if err == nil {
		err = os.Chmod(v.Folder+folder, info.Mode()|0o700)
	}
	v.changed[folder] = err == nil
	return err
}

// copyIn copies a real file or tree, but for the parts that the view already owns.
func (v *View) copyIn(root string) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case v.owned[path] && info.IsDir():
			return fs.SkipDir
		case v.owned[path]:
			return nil
		case info.IsDir():
			return v.mirror(path)
		}
		return Copy(path, v.Folder+path, info)
	})
}

// Copy puts a file or a link in another place, with its mode and time.
func Copy(from, to string, info fs.FileInfo) error {
	if target, err := os.Readlink(from); err == nil {
		return errors.Join(os.RemoveAll(to), os.Symlink(target, to))
	}
	if !info.Mode().IsRegular() {
		return replaceWithBlank(to, info)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Chmod(info.Mode()), copied.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func replaceWithBlank(place string, info fs.FileInfo) error {
	if err := os.RemoveAll(place); err != nil {
		return err
	}
	return makeBlank(place, info.Mode())
}

// makeBlank makes an empty entry of a type.
func makeBlank(place string, mode fs.FileMode) error {
	switch mode.Type() {
	case fs.ModeDir:
		return os.Mkdir(place, 0o700)
	case fs.ModeSymlink:
		return os.Symlink(".", place)
	}
	file, err := os.OpenFile(place, os.O_CREATE|os.O_EXCL, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
