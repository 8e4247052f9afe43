package redact

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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
