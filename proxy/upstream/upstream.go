// Package upstream is what the proxy, its faults and whatever answers a call hand each other.
package upstream

import (
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A Call is a request on its way to an upstream.
type Call struct {
	N       int // of its event; 0 until it is on the tape
	Task    string
	Start   int
	Request *event.Request
	// Model is the decoded request of a model call, with the history that the
	// server holds filled in.
	Model *wire.Request
	// Threads is all that the models' providers hold.
	Threads *wire.Threads
	// Output is the JSON Schema of a tool's structured results, if its server has listed one.
	Output string
	// Conclusion is how the recording ends the turn, for a model call whose answer asks for a write.
	Conclusion wire.Conclusion
	// Questions are what the server asks the agent before it carries out the call. A stand-in sets them.
	Questions []wire.Question
	// Lags asks a stand-in to answer a read as it would have before the write that it shows.
	Lags bool
}

// A Response is what a stand-in did with a call, and what it would tell the agent.
type Response struct {
	Outcome event.Outcome
	// Reply needs its status, header and chunks. A stand-in that knows the
	// Answer sets it, to save decoding. An empty End means whole, and
	// Abandoned or Severed that the peer stays silent after the chunks.
	Reply event.Reply
	// Planned means that a good run gets this reply, whatever its status.
	Planned bool
	Doubt   *event.Doubt
	// Later means that the work goes on in the background. The call is served again
	// after this long, or as soon as another's response says that it Completes it.
	Later     time.Duration
	Completes int
}

// ReplyOf turns an encoded response into a whole reply.
func ReplyOf(response wire.Response) event.Reply {
	chunks := make([]event.Chunk, len(response.Chunks))
	for i, data := range response.Chunks {
		chunks[i].Data = data
	}
	return event.Reply{Status: response.Status, End: event.Whole, Header: response.Header, Chunks: chunks}
}
