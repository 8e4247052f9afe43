package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mishap-dev/mishap/tape/inflate"
)

const (
	// maxFile is the size of the largest file, before and after decompression.
	maxFile = 8 << 30
	// maxWhole is the size of the largest thing that is read at once: a cassette, a trace or a HAR entry.
	maxWhole = 512 << 20
	// maxHeld is how much of a decoded file is kept in memory.
	maxHeld = 32 << 20
)

var errLargeFile = fmt.Errorf("the file is over the limit of %d GiB; export fewer calls", maxFile>>30)

// A file is text that can be read at any place, whatever its compression and encoding were.
type file struct {
	*io.SectionReader
	// broken is why its compressed data ended early, if it did.
	broken error
	spool  *os.File
}

func openFile(in *os.File) (*file, error) {
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxFile {
		return nil, errLargeFile
	}
	buffered := bufio.NewReader(in)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var plain io.Reader = buffered
	switch encoding := sniff(head); {
	case encoding != "":
		plain, _ = inflate.Reader(encoding, buffered)
	case info.Mode().IsRegular() && len(head) > 0 && head[0] < 0xef: // each byte order mark begins above that
		return &file{SectionReader: io.NewSectionReader(in, 0, info.Size())}, nil
	}
	return decode(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)))
}

// decode keeps a copy of the text. A large one goes in a temporary file that has no name, so that nothing stays behind.
func decode(text io.Reader) (*file, error) {
	f := new(file)
	readable := readerFunc(func(into []byte) (int, error) {
		n, err := text.Read(into)
		if err != nil && !errors.Is(err, io.EOF) {
			f.broken = err
		}
		if f.broken != nil {
			err = io.EOF
		}
		return n, err
	})
	held, _ := io.ReadAll(io.LimitReader(readable, maxHeld)) // f.broken has the error
	if len(held) == 0 && f.broken != nil {
		return nil, fmt.Errorf("unpacking the file: %w; export it again", f.broken)
	}
	if len(held) < maxHeld {
		f.SectionReader = io.NewSectionReader(bytes.NewReader(held), 0, int64(len(held)))
		return f, nil
	}
	var size int64
	var err error
	if f.spool, err = os.CreateTemp("", "mishap-import-"); err == nil {
		err = os.Remove(f.spool.Name())
	}
	if err == nil {
		size, err = io.Copy(f.spool, io.LimitReader(io.MultiReader(bytes.NewReader(held), readable), maxFile+1))
	}
	switch {
	case err != nil:
		err = fmt.Errorf("unpacking the file: %w; set TMPDIR to a folder with room for it", err)
	case size > maxFile:
		err = errLargeFile
	default:
		f.SectionReader = io.NewSectionReader(f.spool, 0, size)
		return f, nil
	}
	f.close()
	return nil, err
}

func (f *file) close() { _ = f.spool.Close() } // it was only read, or is nil

func (f *file) from(offset int64) io.Reader { return io.NewSectionReader(f, offset, f.Size()-offset) }

func (f *file) bytes(offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	_, err := io.ReadFull(f.from(offset), data)
	return data, err
}

// line returns the number of the line that holds a byte.
func (f *file) line(offset int64) int {
	line, buffer := 1, make([]byte, 1<<16)
	for before := io.LimitReader(f.from(0), offset); ; {
		n, err := before.Read(buffer)
		if line += bytes.Count(buffer[:n], []byte("\n")); err != nil {
			return line
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(into []byte) (int, error) { return f(into) }
