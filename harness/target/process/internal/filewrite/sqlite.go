package filewrite

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
)

// These are from https://www.sqlite.org/fileformat.html and walformat.html.
const (
	databaseMagic = "SQLite format 3\x00"
	journalMagic  = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"

	journalSuffix, walSuffix, indexSuffix = "-journal", "-wal", "-shm"

	maxPageSize                                       = 1 << 16
	journalHeaderSize, walHeaderSize, frameHeaderSize = 28, 32, 24
	// A writer takes one of these locks first: in the database, or in the index of its WAL.
	reservedLock, walWriteLock = 0x40000001, 120
)

// A database is what is known of a transaction that writes straight to an SQLite file.
type database struct {
	// old has the pages that it has overwritten, and oldSize the size that it found.
	old     map[uint32][]byte
	oldSize int64
}

func isDatabase(file io.ReaderAt) bool {
	return string(part(file, 0, int64(len(databaseMagic)))) == databaseMagic
}

func pageSizeOf(file io.ReaderAt) int64 {
	size := int64(binary.BigEndian.Uint16(part(file, 16, 2)))
	if size == 1 {
		return maxPageSize
	}
	return size
}

// edit returns the commit that an edit of the database, or of the file with a suffix beside it, would make.
func (d *database) edit(e *supervisor.Edit, suffix string, find func(suffix string) string, open *openFiles) *Change {
	isHeaderCleared := e.Op == supervisor.Write && e.Offset == 0 && bytes.Equal(e.Data, make([]byte, journalHeaderSize))
	switch {
	case suffix == walSuffix && e.Op == supervisor.Write:
		return walCommit(e, open.read(find("")), open.read(find(walSuffix)))
	case suffix == journalSuffix && (e.Op == supervisor.Remove || e.Op == supervisor.Truncate || isHeaderCleared):
		// A journal that ends in the name of another belongs to a commit across databases, which that one has made.
		journal := open.read(find(journalSuffix))
		return d.commit(open.read(find("")), string(part(journal, max(journal.Size()-8, 0), 8)) == journalMagic)
	case suffix != "":
	case e.Op == supervisor.Write && !exists(find(walSuffix)): // beside a WAL, it is only a checkpoint
		d.keep(open.read(find("")), e.Offset, int64(len(e.Data)))
	case e.Op == supervisor.Unlock && d.old != nil && !exists(find(journalSuffix)):
		return d.commit(open.read(find("")), true) // its journal is in memory, or turned off
	}
	return nil
}

// isWriteLock reports whether a lock is the one that a transaction takes in order to write.
func isWriteLock(e *supervisor.Edit, suffix string, locked io.ReaderAt) bool {
	const isBuiltAt = 12 // until the index has been built, the lock is taken for that
	return suffix == "" && e.Offset == reservedLock ||
		suffix == indexSuffix && e.Offset == walWriteLock && part(locked, isBuiltAt, 1)[0] != 0
}

func exists(place string) bool {
	_, err := os.Lstat(place)
	return err == nil
}

// keep saves a page that is about to be overwritten.
func (d *database) keep(file *io.SectionReader, offset, pageSize int64) {
	if d.old == nil {
		d.old, d.oldSize = map[uint32][]byte{}, file.Size()
	}
	if number := uint32(offset/pageSize) + 1; d.old[number] == nil {
		d.old[number] = part(file, offset, pageSize)
	}
}

// commit returns nil for a rollback, which has put each page back but for those that were free.
func (d *database) commit(file *io.SectionReader, made bool) *Change {
	c := &Change{Kind: Committed, After: plain(file), made: made}
	pageSize := pageSizeOf(file)
	for _, number := range slices.Sorted(maps.Keys(d.old)) {
		if old := d.old[number]; int64(len(old)) != pageSize {
			c.Pages = nil // VACUUM has changed their size, and no row
			break
		} else if !bytes.Equal(old, part(file, int64(number-1)*pageSize, pageSize)) {
			c.Pages = append(c.Pages, number)
		}
	}
	if len(c.Pages) == 0 || c.Pages[0] != 1 && allFree(c.Pages, file, pageSize) {
		d.old = nil
		return nil
	}
	old := d.old
	c.Before = plain(io.NewSectionReader(overlay{file, pageSize, func(n uint32) []byte { return old[n] }}, 0, d.oldSize))
	return c
}

// allFree reports whether the pages are leaves of the database's free list, whose contents mean nothing.
func allFree(pages []uint32, file *io.SectionReader, pageSize int64) bool {
	const firstTrunkAt = 32
	free := map[uint32]bool{}
	next := binary.BigEndian.Uint32(part(file, firstTrunkAt, 4))
	for left := file.Size() / pageSize; next != 0 && left > 0; left-- {
		trunk := part(file, int64(next-1)*pageSize, pageSize)
		next = binary.BigEndian.Uint32(trunk)
		for leaf := range slices.Chunk(trunk[8:min(8+4*int64(binary.BigEndian.Uint32(trunk[4:])), pageSize)], 4) {
			free[binary.BigEndian.Uint32(leaf)] = true
		}
	}
	return !slices.ContainsFunc(pages, func(page uint32) bool { return !free[page] })
}

// plain has a database say that it has no WAL.
func plain(file *io.SectionReader) *io.SectionReader {
	const versionsAt = 18
	return io.NewSectionReader(patch{file, versionsAt, []byte{1, 1}}, 0, file.Size())
}

// A frame is the header of a page in a WAL.
type frame []byte

func (f frame) page() uint32 { return binary.BigEndian.Uint32(f) }

// commitSize is that of the database in pages, if the frame ends a transaction.
func (f frame) commitSize() int64 { return int64(binary.BigEndian.Uint32(f[4:])) }

// endsTransaction reports whether the frame at a place is whole, and commits. Recovery goes by the same signs.
func endsTransaction(wal io.ReaderAt, at, pageSize int64) bool {
	f, header := frame(part(wal, at, frameHeaderSize)), part(wal, 0, walHeaderSize)
	if salts := header[16:24]; f.commitSize() == 0 || !bytes.Equal(f[8:16], salts) {
		return false
	}
	previous := header[24:]
	if at > walHeaderSize {
		previous = part(wal, at-pageSize-8, 8)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if header[3]&1 == 1 {
		order = binary.BigEndian
	}
	a, b := binary.BigEndian.Uint32(previous), binary.BigEndian.Uint32(previous[4:])
	for pair := range slices.Chunk(slices.Concat([]byte(f[:8]), part(wal, at+frameHeaderSize, pageSize)), 8) {
		a += order.Uint32(pair) + b
		b += order.Uint32(pair[4:]) + a
	}
	return a == binary.BigEndian.Uint32(f[16:]) && b == binary.BigEndian.Uint32(f[20:])
}

// walCommit returns nil unless the write completes a frame that ends a transaction.
// That may be by its header or by its page: versions of SQLite differ in which comes last.
func walCommit(e *supervisor.Edit, file, old *io.SectionReader) *Change {
	pageSize := int64(binary.BigEndian.Uint32(part(old, 8, 4)))
	frameSize := frameHeaderSize + pageSize
	if e.Offset < walHeaderSize || pageSize == 0 || pageSize > maxPageSize || pageSize%8 != 0 {
		return nil
	}
	end := e.Offset + int64(len(e.Data)) - 1
	last, wal := end-(end-walHeaderSize)%frameSize, patched(old, e.Offset, e.Data)
	if !endsTransaction(wal, last, pageSize) || endsTransaction(old, last, pageSize) {
		return nil
	}
	// These have the place of each page's latest frame: before the transaction, and in it.
	earlier, own, oldSize := map[uint32]int64{}, map[uint32]int64{}, file.Size()
	for at := int64(walHeaderSize); at <= last; at += frameSize {
		f := frame(part(wal, at, frameHeaderSize))
		if own[f.page()] = at; f.commitSize() > 0 && at < last {
			maps.Copy(earlier, own)
			clear(own)
			oldSize = f.commitSize() * pageSize
		}
	}
	with := func(frames map[uint32]int64, base io.ReaderAt, size int64) *io.SectionReader {
		return io.NewSectionReader(overlay{base, pageSize, func(number uint32) []byte {
			if at, ok := frames[number]; ok {
				return part(wal, at+frameHeaderSize, pageSize)
			}
			return nil
		}}, 0, size)
	}
	before := with(earlier, file, oldSize)
	after := with(own, before, frame(part(wal, last, frameHeaderSize)).commitSize()*pageSize)
	c := &Change{Kind: Committed, Before: plain(before), After: plain(after)}
	for _, number := range slices.Sorted(maps.Keys(own)) {
		if at := int64(number-1) * pageSize; !bytes.Equal(part(before, at, pageSize), part(after, at, pageSize)) {
			c.Pages = append(c.Pages, number)
		}
	}
	if len(c.Pages) == 0 {
		return nil // the frame only pads the one before
	}
	return c
}
