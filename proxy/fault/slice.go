package fault

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/tape/event"
)

// maxSlices keeps a large body from taking minutes.
const maxSlices = 64

var slice = &Fault{
	Name: "slice", Layer: Network, On: []Role{OnCall}, Fits: overHTTP, Span: Momentary,
	Summary:  "the body arrives in small packets that ignore its events and characters",
	Defaults: Params{Size: 24, Delay: time.Millisecond},
	Apply: func(h *Hit) *event.Reply {
		reply := h.Forward()
		body := reply.Body()
		reply.Chunks = splitCharacters(sliced(body, max(h.Size, len(body)/maxSlices)))
		h.Fire(fmt.Sprintf("the body came in %d packets", len(reply.Chunks)))
		for i := range reply.Chunks {
			reply.Chunks[i].After = h.Delay
		}
		return reply
	},
}

// sliced halves a body until no piece is longer than size.
func sliced(body []byte, size int) []event.Chunk {
	switch {
	case len(body) == 0:
		return nil
	case len(body) <= max(size, 1):
		return []event.Chunk{{Data: body}}
	}
	return append(sliced(body[:len(body)/2], size), sliced(body[len(body)/2:], size)...)
}

// splitCharacters also ends a packet inside its first character of several bytes, which halving would often miss.
func splitCharacters(packets []event.Chunk) (split []event.Chunk) {
	for _, packet := range packets {
		inside := 1 + slices.IndexFunc(packet.Data[1:], func(b byte) bool { return !utf8.RuneStart(b) })
		if inside > 0 {
			split = append(split, event.Chunk{Data: packet.Data[:inside]})
		}
		split = append(split, event.Chunk{Data: packet.Data[inside:]})
	}
	return split
}
