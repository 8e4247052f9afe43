package warm

import (
	"errors"
	"os"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
)

// On macOS a process cannot move from one sandbox to another.

func confine(_, _ process, _ sandbox.Rules, _ *[]*os.File) (any, error) {
	return nil, errors.ErrUnsupported
}

func confinedLike(_, _ process) error { return errors.ErrUnsupported }
