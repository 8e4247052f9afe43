package filewrite

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Kind is a way to change a file.
type Kind int

// The kinds.
const (
	Written   Kind = iota + 1 // by one write(2) or its like
	Replaced                  // another file is renamed or linked to it
	Removed                   // it is unlinked, or renamed away
	Committed                 // by an SQLite transaction
)

// A Change is about to be made to a file. A fault may still prevent it.
type Change struct {
	Kind Kind
	// Name is the file's on the tape. Where each run makes up another, it is that in the recording.
	Name string
	// Start numbers the start of the agent that makes it.
	Start int
	// Path is where the file really is.
	Path string
	// Before and After are the whole contents on either side. An absent file is empty.
	// For SQLite each is a plain database, which needs no journal or WAL.
	Before, After *io.SectionReader
	// Emptied is what the file held before it was truncated to nothing, if it has only been written to since.
	Emptied *io.SectionReader
	// Offset and Data are those of a write.
	Offset int64
	Data   []byte
	// Pages lists those that differ after a commit, counted from 1.
	Pages []uint32

	// made means that the change has happened already, so that it has no point before it.
	made bool
}

// A Describer says what a change does, as writes to tables. It may be asked about a change again, though
// never about two at once, and must keep none of the change's readers. If it returns none, the change is bookkeeping.
type Describer func(*Change) []*event.Request

// openFiles holds those that are read for one change.
type openFiles []*os.File

// read returns a file's contents. One that cannot be read is empty.
func (o *openFiles) read(place string) *io.SectionReader {
	file, err := os.Open(place)
	if err != nil {
		return inMemory(nil)
	}
	*o = append(*o, file)
	info, err := file.Stat()
	if err != nil {
		return inMemory(nil)
	}
	return io.NewSectionReader(file, 0, info.Size())
}

func (o *openFiles) close() {
	for _, file := range *o {
		_ = file.Close() // it was only read
	}
	*o = nil
}

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// part returns some bytes of a file, with zeros for those past its end.
func part(file io.ReaderAt, offset, size int64) []byte {
	data := make([]byte, size)
	_, _ = file.ReadAt(data, offset)
	return data
}

// An overlay shows a file with some of its blocks replaced.
type overlay struct {
	base      io.ReaderAt
	blockSize int64
	// block returns the one with a number, counted from 1, or nil if it is the base's.
	block func(number uint32) []byte
}

func (o overlay) ReadAt(data []byte, offset int64) (n int, err error) {
	for n < len(data) {
		at := offset + int64(n)
		block := o.block(uint32(at/o.blockSize) + 1)
		if block == nil {
			block = part(o.base, at-at%o.blockSize, o.blockSize)
		}
		n += copy(data[n:], block[at%o.blockSize:])
	}
	return n, nil
}

// A patch shows a file as a write would leave it.
type patch struct {
	base   io.ReaderAt
	offset int64
	data   []byte
}

func patched(file *io.SectionReader, offset int64, data []byte) *io.SectionReader {
	return io.NewSectionReader(patch{file, offset, data}, 0, max(file.Size(), offset+int64(len(data))))
}

func (p patch) ReadAt(data []byte, offset int64) (int, error) {
	n, err := p.base.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	clear(data[n:])
	if from := max(offset, p.offset); from < offset+int64(len(data)) && from < p.offset+int64(len(p.data)) {
		copy(data[from-offset:], p.data[from-p.offset:])
	}
	return len(data), nil
}
