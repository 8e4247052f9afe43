package fault

import (
	"bytes"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/tape/event"
)

// split loses a careless reader one piece of an answer, where slice would lose it all and so make it give up.
var split = &Fault{
	Name: "split", Layer: Network, On: []Role{OnModel}, Span: Momentary,
	Summary:  "a stream pauses inside an event in its middle, and inside a character if it has one of several bytes",
	Defaults: Params{Delay: 500 * time.Millisecond},
	Fits:     func(request *event.Request, _ Params) bool { return request.Stream },
	Apply: func(h *Hit) *event.Reply {
		reply := h.Forward()
		if i, at := splitPlace(reply.Chunks); at > 0 && reply.Status/100 == 2 {
			head, tail := reply.Chunks[i], event.Chunk{After: h.Delay, Data: reply.Chunks[i].Data[at:]}
			head.Data = head.Data[:at]
			reply.Chunks = slices.Concat(reply.Chunks[:i], []event.Chunk{head, tail}, reply.Chunks[i+1:])
			h.Fire("one event came in two packets")
		}
		return reply
	},
}

// splitPlace picks a chunk, and an offset in it that is 0 if there is nothing to split.
func splitPlace(chunks []event.Chunk) (i, at int) {
	for i, chunk := range chunks {
		if at := bytes.IndexFunc(chunk.Data, func(r rune) bool { return r >= utf8.RuneSelf }); at >= 0 {
			return i, at + 1
		}
	}
	if len(chunks) == 0 {
		return 0, 0
	}
	// A stream has more events after its content than before it.
	i = max(len(chunks)-2, 0) / 2
	return i, len(chunks[i].Data) / 2
}
