package importer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/redact"
)

func TestAFileOverTheLimitIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.har")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, maxFile+1)); err != nil {
		t.Fatal(err)
	}
	redactor, _ := redact.New(tape.Rules{}, nil)
	if _, err := Import(path, redactor, nil); !errors.Is(err, errLargeFile) {
		t.Error(err)
	}
}
