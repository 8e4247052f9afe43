package changes

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"unicode/utf16"
)

// An Image is a file's whole contents, on one side of a write.
type Image = *io.SectionReader

// A version is a database as it is on one side of a commit. Its layout is that of https://www.sqlite.org/fileformat2.html.
type version struct {
	file            Image
	pageSize, pages int
}

func u16(b []byte) int { return int(binary.BigEndian.Uint16(b)) }
func u32(b []byte) int { return int(binary.BigEndian.Uint32(b)) }

// page returns nil for one that is not there.
func (v *version) page(n int) []byte {
	if n < 1 || n > v.pages {
		return nil
	}
	return readAt(v.file, int64(n-1)*int64(v.pageSize), int64(v.pageSize))
}

// readAt returns nil unless all the bytes are there.
func readAt(file Image, offset, size int64) []byte {
	data := make([]byte, size)
	if n, _ := file.ReadAt(data, offset); n < len(data) {
		return nil
	}
	return data
}

// A reader reads the trees of one version. What is malformed sets broken, and reads as empty.
type reader struct {
	*version
	header []byte // nil if the file is empty
	usable int    // bytes of a page
	broken bool
	// overflow has the pages on which the rows that were read go on.
	overflow map[int]bool
}

func newReader(file Image) *reader {
	const headerSize, smallestPage, largestPage = 100, 512, 65536
	r := &reader{version: &version{file: file}, overflow: map[int]bool{}}
	header := readAt(file, 0, headerSize)
	if !bytes.HasPrefix(header, []byte("SQLite format 3\x00")) {
		r.broken = file.Size() > 0
		return r
	}
	if r.pageSize = u16(header[16:]); r.pageSize == 1 {
		r.pageSize = largestPage
	}
	if r.broken = r.pageSize < smallestPage; !r.broken {
		r.header, r.usable, r.pages = header, r.pageSize-int(header[20]), int(file.Size())/r.pageSize
	}
	return r
}

// A node is a page of a tree.
type node struct {
	data []byte
	// byRowid tells an ordinary table's tree from that of one WITHOUT ROWID, whose inner pages hold rows too.
	isLeaf, byRowid bool
	pointers        []byte // to its cells
	right           int
}

func (r *reader) node(n int) node {
	const fileHeaderSize, leafHeaderSize, innerHeaderSize = 100, 8, 12
	data := r.page(n)
	head := data
	if n == 1 && data != nil {
		head = data[fileHeaderSize:]
	}
	if head == nil || !bytes.Contains([]byte{2, 5, 10, 13}, head[:1]) || innerHeaderSize+2*u16(head[3:]) > len(head) {
		r.broken = true
		return node{isLeaf: true}
	}
	page := node{data: data, isLeaf: head[0]&8 != 0, byRowid: head[0]&1 != 0, pointers: head[leafHeaderSize:]}
	if !page.isLeaf {
		page.pointers, page.right = head[innerHeaderSize:], u32(head[leafHeaderSize:])
	}
	page.pointers = page.pointers[:2*u16(head[3:])]
	return page
}

func (n node) cells() int { return len(n.pointers) / 2 }

// cell returns at least four bytes.
func (n node) cell(i int) []byte { return n.data[min(u16(n.pointers[2*i:]), len(n.data)-4):] }

func (n node) child(i int) int {
	if i == n.cells() {
		return n.right
	}
	return u32(n.cell(i))
}

// rightmost returns a tree's last leaf, and the number of levels above it.
func (r *reader) rightmost(root int) (leaf node, depth int) {
	const deepest = 20 // as in SQLite
	for leaf = r.node(root); !leaf.isLeaf && !r.broken; leaf = r.node(leaf.right) {
		depth++
		r.broken = depth > deepest
	}
	return leaf, depth
}

// walk names each page of a tree. It reads only the inner ones, as all leaves are equally deep.
func (r *reader) walk(root int, visit func(page int)) {
	left := r.pages
	var descend func(n, depth int)
	descend = func(n, depth int) {
		if left--; r.broken || left < 0 || n < 1 || n > r.pages {
			r.broken = true
			return
		}
		if visit(n); depth > 0 {
			page := r.node(n)
			for i := range page.cells() + 1 {
				descend(page.child(i), depth-1)
			}
		}
	}
	_, depth := r.rightmost(root)
	descend(root, depth)
}

// A stored row is one whose values have not been decoded.
type stored struct {
	rowid   int64
	payload []byte
}

func (r *reader) rows(page node) (rows []stored) {
	if page.byRowid && !page.isLeaf {
		return nil
	}
	for i := range page.cells() {
		cell, row := page.cell(i), stored{}
		if !page.isLeaf {
			cell = cell[4:]
		}
		size, cell := varint(cell)
		if page.byRowid {
			row.rowid, cell = varint(cell)
		}
		row.payload = r.payload(cell, int(size), page.byRowid)
		rows = append(rows, row)
	}
	return rows
}

// payload gathers a row from its cell and its overflow pages.
func (r *reader) payload(cell []byte, size int, byRowid bool) []byte {
	most, least := (r.usable-12)*64/255-23, (r.usable-12)*32/255-23
	if byRowid {
		most = r.usable - 35
	}
	if size >= 0 && size <= min(most, len(cell)) {
		return cell[:size]
	}
	local := least + (size-least)%(r.usable-4)
	if local > most {
		local = least
	}
	if size <= most || size > r.pages*r.usable || local+4 > len(cell) {
		r.broken = true
		return nil
	}
	payload := bytes.Clone(cell[:local])
	for next := u32(cell[local:]); len(payload) < size; {
		page := r.page(next)
		if page == nil {
			r.broken = true
			return nil
		}
		r.overflow[next] = true
		payload, next = append(payload, page[4:r.usable]...), u32(page)
	}
	return payload[:size]
}

func varint(data []byte) (n int64, rest []byte) {
	const longest = 9
	for i, b := range data {
		if i == longest-1 {
			return n<<8 | int64(b), data[longest:]
		}
		if n = n<<7 | int64(b&0x7f); b < 0x80 {
			return n, data[i+1:]
		}
	}
	return n, nil
}

// values decodes a row.
func (r *reader) values(payload []byte) (values []any) {
	headerSize, types := varint(payload)
	skipped := int64(len(payload) - len(types))
	if headerSize < skipped || headerSize > int64(len(payload)) {
		r.broken = true
		return nil
	}
	types, body := payload[skipped:headerSize], payload[headerSize:]
	for len(types) > 0 {
		var serial int64
		serial, types = varint(types)
		size := (serial - 12) / 2
		if serial >= 0 && serial < 12 {
			size = []int64{0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0}[serial]
		}
		if size < 0 || size > int64(len(body)) {
			r.broken = true
			return nil
		}
		values, body = append(values, r.value(serial, body[:size])), body[size:]
	}
	return values
}

func (r *reader) value(serial int64, data []byte) any {
	switch {
	case serial >= 1 && serial <= 6:
		n := int64(int8(data[0]))
		for _, b := range data[1:] {
			n = n<<8 | int64(b)
		}
		return n
	case serial == 7:
		return math.Float64frombits(binary.BigEndian.Uint64(data))
	case serial == 8, serial == 9:
		return serial - 8
	case serial < 12:
		return nil
	case serial%2 == 0:
		return data
	}
	return r.text(data)
}

func (r *reader) text(data []byte) string {
	order := map[int]binary.ByteOrder{2: binary.LittleEndian, 3: binary.BigEndian}[u32(r.header[56:])]
	if order == nil {
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// freeList has the pages that list the free ones.
func (r *reader) freeList() map[int]bool {
	trunks := map[int]bool{}
	if r.header == nil {
		return trunks
	}
	for n := u32(r.header[32:]); !trunks[n]; {
		trunks[n] = true
		if page := r.page(n); page != nil {
			n = u32(page)
		}
	}
	return trunks
}
