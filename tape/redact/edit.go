package redact

import (
	"cmp"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// An edit replaces a range of bytes.
type edit struct {
	start, end int
	with       string
}

// settle orders edits and resolves their overlaps: the earlier and then the
// longer wins, and what sticks out of it is still replaced.
func settle(edits []edit) []edit {
	if len(edits) < 2 {
		return edits
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	settled, end := edits[:0], 0
	for _, e := range edits {
		if e.end > end {
			e.start, end = max(e.start, end), e.end
			settled = append(settled, e)
		}
	}
	return settled
}

// apply makes settled edits.
func apply(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	return scan.View(applyToBytes(text, edits))
}

func applyToBytes(text string, edits []edit) []byte {
	edited, at := make([]byte, 0, len(text)+event.PlaceholderLength), 0
	for _, e := range edits {
		edited, at = append(append(edited, text[at:e.start]...), e.with...), e.end
	}
	return append(edited, text[at:]...)
}

// distribute hands each of the parts that were joined into one text its share
// of that text's settled edits. A replacement goes to the part where it begins.
func distribute(edits []edit, parts int, length func(part int) int, share func(part int, edits []edit)) {
	for part, start := 0, 0; part < parts && len(edits) > 0; part++ {
		end := start + length(part)
		var own []edit
		for len(edits) > 0 && edits[0].start < end {
			e := edits[0]
			if e.start < start {
				e.start, e.with = start, ""
			}
			own = append(own, edit{e.start - start, min(e.end, end) - start, e.with})
			if e.end > end {
				break
			}
			edits = edits[1:]
		}
		if own != nil {
			share(part, own)
		}
		start = end
	}
}

// editChunks makes a body's edits in a copy of its chunks, which keep their number and times.
func editChunks(chunks []event.Chunk, edits []edit) []event.Chunk {
	edited := slices.Clone(chunks)
	distribute(edits, len(chunks), func(i int) int { return len(chunks[i].Data) }, func(i int, own []edit) {
		edited[i].Data = applyToBytes(scan.View(chunks[i].Data), own)
	})
	return edited
}
