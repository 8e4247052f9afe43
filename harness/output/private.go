package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	ignoreName    = ".gitignore"
	ignoreHeading = "# Written by mishap: tapes and reports hold prompts and customers' data.\n"
)

// makePrivate closes the folder to other users and hides mishap's files from
// git. A folder that also holds the user's files keeps its mode, and git still sees those.
func (f *Folder) makePrivate(listed []string) error {
	if root := defaultRoot(f.Path); root != "" {
		restrict(root)
		restrict(f.Path)
		_, err := writeIgnore(root, nil, "*")
		return err
	}
	entries, err := os.ReadDir(f.Path)
	if err != nil {
		return err
	}
	fixed := []string{ignoreName, manifestName, earlierName}
	shared := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return !slices.Contains(fixed, name) && !slices.Contains(listed, name) &&
			!exists(filepath.Join(f.Path, name, manifestName))
	})
	if !shared && !SameFile(f.Path, ".") {
		restrict(f.Path)
	}
	var patterns []string
	for _, name := range fixed {
		patterns = append(patterns, "/"+name)
	}
	known := slices.Clone(patterns)
	for _, name := range listed {
		known = append(known, "/"+name)
	}
	written, err := writeIgnore(f.Path, known, patterns...)
	if f.ignore.foreign = !written; written {
		f.ignore.path = filepath.Join(f.Path, ignoreName)
	}
	return err
}

// defaultRoot returns the default folder that a path is or begins with, or "".
func defaultRoot(path string) string {
	path = filepath.Clean(path)
	if first, _, _ := strings.Cut(path, string(filepath.Separator)); first == DefaultFolder {
		return first
	}
	if filepath.Base(path) == DefaultFolder {
		return path
	}
	return ""
}

// restrict leaves alone a folder that is meant for all users, as /tmp is.
func restrict(dir string) {
	if info, err := os.Stat(dir); err == nil && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(dir, 0o700) // a mounted volume may refuse; each file is private by itself
	}
}

// writeIgnore starts a folder's .gitignore afresh, unless it has one with a line that mishap did not write.
func writeIgnore(dir string, known []string, patterns ...string) (written bool, _ error) {
	path := filepath.Join(dir, ignoreName)
	if info, err := os.Lstat(path); err == nil {
		text, err := os.ReadFile(path)
		lines, headed := strings.CutPrefix(string(text), ignoreHeading)
		edited := slices.ContainsFunc(strings.Fields(lines), func(line string) bool { return !slices.Contains(known, line) })
		if err != nil || !info.Mode().IsRegular() || !headed || edited {
			return false, nil
		}
	}
	return true, os.WriteFile(path, []byte(ignoreHeading+strings.Join(patterns, "\n")+"\n"), 0o600)
}

// An ignoreFile is a .gitignore that names mishap's files one by one. The zero value does nothing.
type ignoreFile struct {
	path string
	// foreign means that the folder has one of the user's own instead.
	foreign bool
}

func (i ignoreFile) add(name string) error {
	if i.path == "" {
		return nil
	}
	file, err := os.OpenFile(i.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("/" + name + "\n")
	return errors.Join(err, file.Close())
}
