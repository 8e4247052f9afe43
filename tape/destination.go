package tape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// headerStart finds a header, also one that a formatter or a merge conflict has moved.
var headerStart = regexp.MustCompile(`\A\x{FEFF}?\s*(?:<{7}.*\s*)?\{\s*"format":\s*"` + formatName + `"`)

// CheckDestination returns an error if writing a tape to path would destroy something that is not a tape.
func CheckDestination(path string) error {
	info, err := os.Stat(path)
	switch {
	case strings.HasSuffix(path, "/") || err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder; give the tape's file name", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s cannot be made, since a file stands where its folder would; choose another name", path)
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot tell whether %s is a tape: %w; choose another name", path, err)
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096)) // what cannot be read is no tape
	isPointer := bytes.HasPrefix(start, []byte("version https://git-lfs")) && filepath.Ext(path) == ".tape"
	if isPointer || headerStart.Match(start) {
		return nil
	}
	return fmt.Errorf("%s is not a tape, so mishap will not replace it; choose another name, or delete it first", path)
}

// isStream reports whether path is a pipe or a device, which can be written only once.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// reserve makes the empty file that a recording grows in: path itself if that is
// free, or else agent.partial.tape beside agent.tape. It takes no other file's name.
func reserve(path string) (string, error) {
	if isStream(path) {
		file, err := os.CreateTemp("", "mishap-*.partial.tape")
		if err != nil {
			return "", err
		}
		return file.Name(), file.Close()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	stem := strings.TrimSuffix(path, ".tape")
	for n, name := 1, path; ; n++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return name, file.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if name = stem + ".partial.tape"; n > 1 {
			name = fmt.Sprintf("%s.partial-%d.tape", stem, n)
		}
	}
}
