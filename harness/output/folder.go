// Package output keeps the folder in which a command puts its tapes and reports.
package output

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
)

// DefaultFolder is where results go unless the user says otherwise. All that is in it is mishap's.
const DefaultFolder = "mishap-out"

const (
	// manifestName lists the files that mishap wrote, which are all that it will ever remove.
	manifestName = ".mishap-files"
	resultName   = "result.json"
)

// The result comes first, so that a folder that is half cleaned has none.
var reportFiles = []string{resultName, "report.html", "junit.xml", "summary.md"}

// A Folder is where one command puts its tapes and reports. Only the user can
// read them and git ignores them, since they hold prompts and customers' data.
type Folder struct {
	Path string

	spare []string
	// setAside means that this command moved the last one's files out of the way.
	setAside bool

	mu       sync.Mutex
	manifest *os.File // locked for as long as the folder is in use
	ignore   ignoreFile
}

// Open takes a folder, and clears it of what the last command wrote there,
// except the files to spare. If another mishap is using it, it takes a numbered
// folder inside.
func Open(path string, spare ...string) (*Folder, error) {
	f := &Folder{Path: path, spare: spare}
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
	if err := f.prepare(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Folder) lock() (err error) {
	if err := os.MkdirAll(f.Path, 0o700); err != nil {
		return err
	}
	const flags = os.O_RDWR | os.O_CREATE | os.O_APPEND | syscall.O_NOFOLLOW
	if f.manifest, err = os.OpenFile(filepath.Join(f.Path, manifestName), flags, 0o600); err != nil {
		return err
	}
	if err := syscall.Flock(int(f.manifest.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return errors.Join(err, f.manifest.Close())
	}
	return nil
}

func (f *Folder) prepare() error {
	listed, err := readManifest(f.Path)
	if err != nil {
		return err
	}
	if err := f.makePrivate(listed); err != nil {
		return err
	}
	if err := f.clear(listed); err != nil {
		return err
	}
	if err := f.manifest.Truncate(0); err != nil {
		return err
	}
	for _, name := range reportFiles {
		if free, err := f.claim(name); err != nil {
			return err
		} else if !free {
			return fmt.Errorf("%s was not written by mishap; move it, or choose another folder with --out",
				filepath.Join(f.Path, name))
		}
	}
	return nil
}

// readManifest lists the files that mishap wrote in a folder.
func readManifest(dir string) (names []string, _ error) {
	text, err := os.ReadFile(filepath.Join(dir, manifestName))
	for name := range strings.FieldsSeq(string(text)) {
		names = append(names, filepath.Base(name))
	}
	return names, err
}

// each does something to those of a folder's listed files that exist and are not spared.
func (f *Folder) each(dir string, names []string, do func(path string) error) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if slices.ContainsFunc(f.spare, func(other string) bool { return SameFile(path, other) }) {
			continue
		}
		if err := do(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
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
	return true, f.list(name)
}

func (f *Folder) list(name string) error {
	_, err := f.manifest.WriteString(name + "\n")
	return errors.Join(err, f.ignore.add(name))
}

// NewFile returns a path, named after the stem, that no file has.
func (f *Folder) NewFile(stem, extension string) (string, error) {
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

// Save writes a finished result's reports. Only a whole job's result replaces the earlier one.
func (f *Folder) Save(result *reports.Result) error {
	if result.Interrupted && hasResult(f.earlier()) {
		result.Notes = append(result.Notes, "An earlier result is kept in "+f.earlier()+".")
	}
	if f.ignore.foreign {
		result.Notes = append(result.Notes,
			fmt.Sprintf("%s is not mishap's to change, so git may see these tapes and reports. "+
				"Give --out a folder of its own.", filepath.Join(f.Path, ignoreName)))
	}
	if err := reports.Save(f.Path, result); err != nil || result.Interrupted {
		return err
	}
	return f.emptyEarlier(os.Remove)
}

// Close gives the folder up.
func (f *Folder) Close() error { return f.manifest.Close() }
