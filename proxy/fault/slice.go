package fault

import (
	"fmt"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"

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
		reply.Chunks = sliced(body, max(h.Size, len(body)/maxSlices))
		h.Fire(fmt.Sprintf("the body came in %d packets", len(reply.Chunks)))
		for i := range reply.Chunks {
			reply.Chunks[i].After = h.Delay
		}
		return reply
	},
}

// sliced runs a body through Toxiproxy's slicer. The pauses are left to the
// proxy, because they must pass on the agent's clock.
func sliced(body []byte, size int) (chunks []event.Chunk) {
	if len(body) == 0 {
		return nil
	}
	in, out := make(chan *stream.StreamChunk, 1), make(chan *stream.StreamChunk)
	in <- &stream.StreamChunk{Data: body}
	close(in)
	go (&toxics.SlicerToxic{AverageSize: size}).Pipe(toxics.NewToxicStub(in, out))
	for packet := range out {
		chunks = append(chunks, event.Chunk{Data: packet.Data})
	}
	return chunks
}
