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
