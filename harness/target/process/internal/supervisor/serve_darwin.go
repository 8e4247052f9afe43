package supervisor

import (
	"errors"
	"os"
)

type system struct{}

// Filter fails, since macOS cannot hand a system call to another process.
func (*Supervisor) Filter() ([]byte, error) { return nil, errors.ErrUnsupported }

// Serve has nothing to answer.
func (*Supervisor) Serve(*os.File, int) {}
