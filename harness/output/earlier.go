package output

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/mishap-dev/mishap/reports"
)

// earlierName is the subfolder in which the last result waits until a new one is whole. It
// cannot wait in place: after a kill, CI would take it for the result of the job that died.
const earlierName = "earlier-result"

func (f *Folder) earlier() string { return filepath.Join(f.Path, earlierName) }

func (f *Folder) hasEarlier() bool {
	info, err := os.Lstat(f.earlier())
	return err == nil && info.IsDir() && exists(filepath.Join(f.earlier(), manifestName))
}

func hasResult(dir string) bool { return exists(filepath.Join(dir, resultName)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// clear sets the last result aside. If a telling one is waiting already, the last job did not finish, and its files go.
func (f *Folder) clear(listed []string) error {
	usersOwn := exists(f.earlier()) && !f.hasEarlier()
	if len(listed) == 0 || usersOwn || !hasResult(f.Path) || isTelling(f.earlier()) {
		return f.each(f.Path, listed, os.Remove)
	}
	if err := f.emptyEarlier(os.Remove); err != nil {
		return err
	}
	if err := os.MkdirAll(f.earlier(), 0o700); err != nil {
		return err
	}
	manifest := filepath.Join(f.earlier(), manifestName)
	if err := os.WriteFile(manifest, []byte(strings.Join(listed, "\n")), 0o600); err != nil {
		return err
	}
	f.setAside = true
	return f.each(f.Path, listed, moveTo(f.earlier()))
}

// isTelling reports whether a folder has a result that is whole, or has a finding.
func isTelling(dir string) bool {
	result, err := reports.Load(dir)
	return err == nil && (!result.Interrupted || len(result.Violations) > 0)
}

func moveTo(dir string) func(path string) error {
	return func(path string) error { return os.Rename(path, filepath.Join(dir, filepath.Base(path))) }
}

// Restore puts the last result back, for a command that turned out to have bad input.
func (f *Folder) Restore() error {
	if !f.setAside {
		return nil
	}
	written, err := readManifest(f.Path)
	if err == nil {
		err = f.each(f.Path, written, os.Remove)
	}
	if err != nil {
		return err
	}
	return f.emptyEarlier(func(path string) error {
		if err := f.list(filepath.Base(path)); err != nil {
			return err
		}
		return moveTo(f.Path)(path)
	})
}

// emptyEarlier takes each of mishap's files out of the subfolder, and then removes it.
func (f *Folder) emptyEarlier(take func(path string) error) error {
	if !f.hasEarlier() {
		return nil
	}
	listed, err := readManifest(f.earlier())
	if err == nil {
		err = f.each(f.earlier(), listed, take)
	}
	if err != nil {
		return err
	}
	if left, _ := os.ReadDir(f.earlier()); len(left) > 1 {
		return nil // a file was spared, or is the user's
	}
	return os.RemoveAll(f.earlier())
}
