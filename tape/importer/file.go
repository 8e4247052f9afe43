package importer

import (
	"fmt"
	"io"
	"os"
)

var errLargeFile = fmt.Errorf("the file is over the limit of %d MiB; export fewer calls", MaxSize>>20)

// ReadFile reads a file for [Import]. It refuses one that is too large without reading it.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.Size() > MaxSize:
		return nil, fmt.Errorf("%s: %w", path, errLargeFile)
	case err != nil || info.Mode().IsRegular():
		return os.ReadFile(path)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	return io.ReadAll(io.LimitReader(pipe, MaxSize+1))
}
