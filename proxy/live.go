package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// MaxBody bounds one request or reply, decompressed.
const MaxBody = 256 << 20

// TooLarge is the doubt about a "request" or "reply" that is over [MaxBody].
func TooLarge(what string) *event.Doubt {
	return &event.Doubt{
		Code:   event.CodeBodyTooLarge,
		Reason: fmt.Sprintf("a %s body was over the limit of %d MB", what, MaxBody>>20),
		Remedy: "Keep bulk transfers out of the task under test.", Voids: true,
	}
}

// A Dialer sends one call to its real service, with the secrets that the tape lacks.
type Dialer func(context.Context) (LiveReply, error)

// A LiveReply is the head of a real service's reply, and its unread body.
type LiveReply struct {
	Status int
	Header map[string][]string
	Body   io.Reader
	Closer io.Closer
	Sized  bool // the length was declared, so this is no stream
}

// dial returns the head of the real service's reply, and its body unless the call failed.
func (c *call) dial(ctx context.Context) (*event.Reply, *liveBody) {
	body := &liveBody{call: c, ctx: ctx, last: c.link.proxy.Clock.Now()}
	var err error
	if body.LiveReply, err = c.dialer(ctx); err != nil {
		return &event.Reply{End: body.conclude(body.ending(err))}, nil
	}
	body.reply = event.Reply{Status: body.Status, Header: body.Header}
	return new(body.reply), body
}

func (c *call) dialWhole(ctx context.Context) *event.Reply {
	reply, body := c.dial(ctx)
	if body == nil {
		return reply
	}
	for reply.End == "" {
		_, reply.End = body.read()
	}
	reply.Chunks = wire.Chunks(reply.Header, body.reply.Body()) // faults cut a stream on its events
	return reply
}

// A liveBody is a real service's reply as it arrives.
type liveBody struct {
	LiveReply
	call *call
	ctx  context.Context
	size int
	last time.Duration

	mu    sync.Mutex
	reply event.Reply
}

var readBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// read returns the next chunk and, with the last one, how the body ended.
func (b *liveBody) read() (event.Chunk, event.Ending) {
	buffer := readBuffers.Get().(*[32 << 10]byte)
	n, err := b.Body.Read(buffer[:])
	now := b.call.link.proxy.Clock.Now()
	chunk := event.Chunk{After: now - b.last, Data: bytes.Clone(buffer[:n])}
	readBuffers.Put(buffer)
	b.last = now
	b.size = b.size + n
	if n > 0 {
		b.mu.Lock()
		b.reply.Chunks = append(b.reply.Chunks, chunk)
		b.mu.Unlock()
	}
	if b.size > MaxBody {
		b.call.log(event.Event{Kind: event.KindDoubt, Doubt: TooLarge("reply")})
		err = ErrReset
	}
	if err != nil {
		return chunk, b.conclude(b.ending(err))
	}
	return chunk, ""
}

func (b *liveBody) ending(err error) event.Ending {
	switch {
	case err == io.EOF && b.Body != nil: //nolint:errorlint // a wrapped EOF is a broken connection
		return event.Whole
	case b.ctx.Err() != nil:
		return event.Abandoned
	case neverConnected(err):
		return event.Refused
	}
	return event.Reset
}

// conclude records, once, what the real service presumably did, and returns how its reply ended.
func (b *liveBody) conclude(end event.Ending) event.Ending {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reply.End != "" {
		return b.reply.End
	}
	b.reply.End = end
	if b.Closer != nil {
		_ = b.Closer.Close() // the body has been read or given up
	}
	outcome := b.call.link.proxy.guess(&b.call.Call, &b.reply)
	b.call.log(event.Event{Kind: event.KindUpstream, Outcome: &outcome})
	return end
}

func neverConnected(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}
