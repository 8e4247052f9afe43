package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
)

// manifestName lists the files that mishap wrote, which are all that it will ever remove.
const manifestName = ".mishap-files"

// The result comes first, so that a folder that is half cleaned has none.
var reportFiles = []string{"result.json", "report.html", "junit.xml", "summary.md"}

// A Folder is where one command puts its tapes and reports.
type Folder struct {
	Path string

	mu       sync.Mutex
	manifest *os.File // locked for as long as the folder is in use
}

// OpenFolder takes a folder, and removes what the last command wrote there,
// except the files to spare. If another mishap is using it, it takes a numbered
// folder inside.
func OpenFolder(path string, spare ...string) (*Folder, error) {
	f := &Folder{Path: path}
	for n := 2; ; n++ {
		err := f.lock()
		if err == nil {
			break
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("cannot write results: %w; choose another folder with --out", err)
		}
		f.Path = filepath.Join(path, fmt.Sprintf("run-%d", n))
	}
	if err := f.clean(spare); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Folder) lock() (err error) {
	if err := os.MkdirAll(f.Path, 0o755); err != nil {
		return err
	}
	if f.manifest, err = os.OpenFile(filepath.Join(f.Path, manifestName), os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600); err != nil {
		return err
	}
	if err := syscall.Flock(int(f.manifest.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return errors.Join(err, f.manifest.Close())
	}
	return nil
}

func (f *Folder) clean(spare []string) error {
	listed, err := os.ReadFile(f.manifest.Name())
	if err != nil {
		return err
	}
	for _, name := range strings.Fields(string(listed)) {
		path := filepath.Join(f.Path, filepath.Base(name))
		if slices.ContainsFunc(spare, func(other string) bool { return sameFile(path, other) }) {
			continue
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := f.manifest.Truncate(0); err != nil {
		return err
	}
	for _, name := range reportFiles {
		if free, err := f.claim(name); err != nil {
			return err
		} else if !free {
			return fmt.Errorf("%s was not written by mishap; move it, or choose another folder with --out", filepath.Join(f.Path, name))
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// claim lists a file as mishap's before it is written, unless it is already there.
func (f *Folder) claim(name string) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := os.Lstat(filepath.Join(f.Path, name)); err == nil {
		return false, nil
	}
	_, err := f.manifest.WriteString(name + "\n")
	return true, err
}

// newFile returns a path, named after the stem, that no file has.
func (f *Folder) newFile(stem, extension string) (string, error) {
	stem = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '-'
	}, stem)
	const longest = 200 // file systems take 255 bytes
	stem = strings.ToValidUTF8(stem[:min(len(stem), longest)], "")
	name := stem + extension
	for n := 2; ; n++ {
		if free, err := f.claim(name); free || err != nil {
			return filepath.Join(f.Path, name), err
		}
		name = fmt.Sprintf("%s.%d%s", stem, n, extension)
	}
}

func (f *Folder) writeTape(stem string, t *tape.Tape) (string, error) {
	path, err := f.newFile(stem, ".tape")
	if err != nil {
		return "", err
	}
	return path, tape.WriteFile(path, t)
}

// Save writes a finished result's reports.
func (f *Folder) Save(result *reports.Result) error { return result.Save(f.Path) }

// Close gives the folder up.
func (f *Folder) Close() error { return f.manifest.Close() }
