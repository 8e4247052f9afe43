package tape

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A storedPart is one part of a body that is stored against an earlier one.
type storedPart struct {
	storedData
	Copy []int `json:"copy"` // an offset and a length in the earlier body
	// Items are added to a list: the bytes are a comma and what stands between the brackets.
	Items jsontext.Value `json:"items"`
}

// A piece is a run of the new body: fresh bytes, or else a copy from the old one.
type piece struct {
	fresh          []byte
	offset, length int
}

const (
	minCopy    = 48 // a shorter copy saves nothing
	deltaDepth = 4  // finds up to 16 separate changes
)

// diffBytes appends the pieces that make body out of base, which begins at
// offset in the old body. It takes what both begin and end with; between those,
// it splits at a run from the middle of base, which follows a history that has
// moved behind a changed system prompt.
func diffBytes(pieces []piece, base, body []byte, offset, depth int) []piece {
	head, tail := scan.CommonEnds(base, body)
	pieces = appendCopy(pieces, offset, head)
	oldMiddle, middle := base[head:len(base)-tail], body[head:len(body)-tail]
	split, at := len(oldMiddle)/2, -1
	if depth > 0 && len(oldMiddle) >= 4*minCopy {
		for split > 0 && !utf8.RuneStart(oldMiddle[split]) {
			split--
		}
		at = bytes.Index(middle, oldMiddle[split:min(split+4*minCopy, len(oldMiddle))])
	}
	switch {
	case at >= 0:
		pieces = diffBytes(pieces, oldMiddle[:split], middle[:at], offset+head, depth-1)
		pieces = diffBytes(pieces, oldMiddle[split:], middle[at:], offset+head+split, depth-1)
	case len(middle) > 0:
		pieces = append(pieces, piece{fresh: middle})
	}
	return appendCopy(pieces, offset+len(base)-tail, tail)
}

func appendCopy(pieces []piece, offset, length int) []piece {
	if length == 0 {
		return pieces
	}
	if n := len(pieces); n > 0 && pieces[n-1].fresh == nil && pieces[n-1].offset+pieces[n-1].length == offset {
		pieces[n-1].length += length
		return pieces
	}
	return append(pieces, piece{offset: offset, length: length})
}

func copied(pieces []piece) int {
	total := 0
	for _, p := range pieces {
		total += p.length
	}
	return total
}

func appendPiece(dst []byte, p piece) []byte {
	if p.fresh == nil {
		dst = strconv.AppendInt(append(dst, `{"copy":[`...), int64(p.offset), 10)
		return append(strconv.AppendInt(append(dst, ','), int64(p.length), 10), "]}"...)
	}
	if p.fresh[0] == ',' && utf8.Valid(p.fresh) && bytes.IndexByte(p.fresh, '\n') < 0 &&
		bytes.IndexByte(p.fresh, '\r') < 0 {
		list := append(append(append(dst, `{"items":[`...), p.fresh[1:]...), ']')
		if scan.IsJSON(scan.View(list[len(dst)+len(`{"items":`):])) {
			return append(list, '}')
		}
	}
	return append(appendData(append(dst, '{'), p.fresh), '}')
}

var errBadCopy = errors.New("a body copies bytes that the earlier request does not have")

// assemble builds a body from its parts, and counts the bytes that came from base.
func assemble(base []byte, parts []storedPart) (body []byte, reused int, err error) {
	runs := make([][]byte, 0, 8)
	next := 0 // copies only go forward, so that a short line cannot multiply a body
	for i := range parts {
		switch part := &parts[i]; {
		case part.Copy != nil:
			if len(part.Copy) != 2 || part.Copy[0] < next || part.Copy[1] < 0 || part.Copy[1] > len(base)-part.Copy[0] {
				return nil, 0, errBadCopy
			}
			next, reused = part.Copy[0]+part.Copy[1], reused+part.Copy[1]
			runs = append(runs, base[part.Copy[0]:next])
		case part.Items.Kind() == '[':
			part.Items[0] = ','
			runs = append(runs, part.Items[:len(part.Items)-1])
		default:
			data, err := part.bytes()
			if err != nil {
				return nil, 0, err
			}
			runs = append(runs, data)
		}
	}
	if len(runs) == 1 {
		return slices.Clip(runs[0]), reused, nil
	}
	return bytes.Join(runs, nil), reused, nil
}
