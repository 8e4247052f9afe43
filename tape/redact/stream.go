package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
)

// findInReply also finds what a model's stream sends a few letters at a time.
func (r *Redactor) findInReply(body []byte) []edit {
	// The first checksum tells an AWS event stream from other binary data.
	if frames := slices.Collect(wire.Frames(body)); frames != nil &&
		crc32.ChecksumIEEE(body[:8]) == binary.BigEndian.Uint32(body[8:]) {
		return r.findInFrames(body, frames)
	}
	if bytes.HasPrefix(body, []byte("{")) && !bytes.Contains(body, []byte("}\n{")) {
		return r.find(scan.View(body), base64Layers)
	}
	return r.findInStream(body, wire.Deltas(body))
}

// findInStream reads each streamed string as a whole, and then what lies around them.
func (r *Redactor) findInStream(body []byte, streamed [][]wire.Span) []edit {
	if len(streamed) == 0 {
		return r.find(scan.View(body), base64Layers)
	}
	var edits []edit
	around := slices.Clone(body)
	for _, spans := range streamed {
		var joined []byte
		for _, s := range spans {
			joined = append(joined, body[s.Start:s.End]...)
			blank(around[s.Start:s.End])
		}
		length := func(i int) int { return spans[i].End - spans[i].Start }
		distribute(r.find(scan.View(joined), base64Layers), len(spans), length, func(i int, own []edit) {
			for _, e := range own {
				edits = append(edits, edit{spans[i].Start + e.start, spans[i].Start + e.end, e.with})
			}
		})
	}
	return settle(append(edits, r.find(scan.View(around), base64Layers)...))
}

// findInFrames redacts the payloads as if they were server-sent events, and
// frames those that changed anew, since a client checks lengths and checksums.
func (r *Redactor) findInFrames(body []byte, frames []wire.Frame) (edits []edit) {
	const before, after = "data: ", "\n\n"
	var stream event.Reply
	wrapped := make([]bool, len(frames))
	for i, frame := range frames {
		payload := body[frame.Payload : frame.End-wire.FrameChecksum]
		if inner, err := base64.StdEncoding.DecodeString(gjson.Get(scan.View(payload), "bytes").Str); err == nil &&
			len(inner) > 0 {
			payload, wrapped[i] = inner, true
		}
		stream.Chunks = append(stream.Chunks, event.Chunk{Data: slices.Concat([]byte(before), payload, []byte(after))})
	}
	joined := stream.Body()
	streamed := append(wire.Deltas(joined), spansOf(stream.Chunks, "delta.toolUse.input"),
		spansOf(stream.Chunks, "delta.reasoningContent.text"))
	for i, chunk := range editChunks(stream.Chunks, r.findInStream(joined, streamed)) {
		if bytes.Equal(chunk.Data, stream.Chunks[i].Data) {
			continue
		}
		payload := bytes.TrimSuffix(bytes.TrimPrefix(chunk.Data, []byte(before)), []byte(after))
		if wrapped[i] {
			payload = []byte(`{"bytes":"` + base64.StdEncoding.EncodeToString(payload) + `"}`)
		}
		frame := frames[i]
		edits = append(edits, edit{
			frame.Start, frame.End, string(wire.NewFrame(body[frame.Start+wire.FramePrelude:frame.Payload], payload)),
		})
	}
	cut := frames[len(frames)-1].End
	for _, e := range r.find(scan.View(body[cut:]), base64Layers) {
		edits = append(edits, edit{cut + e.start, cut + e.end, e.with})
	}
	return edits
}

// spansOf finds a string that Bedrock's Converse API sends in pieces, one to a chunk.
func spansOf(chunks []event.Chunk, path string) (spans []wire.Span) {
	offset := 0
	for _, chunk := range chunks {
		if piece := gjson.Get(scan.View(chunk.Data), path); piece.Str != "" {
			spans = append(spans, wire.Span{
				Start: offset + piece.Index + 1, End: offset + piece.Index + len(piece.Raw) - 1,
			})
		}
		offset += len(chunk.Data)
	}
	return spans
}
