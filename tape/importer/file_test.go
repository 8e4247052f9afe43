package importer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileOverTheLimitIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.har")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(path); len(data) > 0 || !errors.Is(err, errLargeFile) {
		t.Errorf("read %d bytes: %v", len(data), err)
	}
}
