package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/inflate"
	"github.com/mishap-dev/mishap/tape/wire"
)

// Live returns a transport for real services. It speaks HTTP/2 where they do,
// and goes through the outbound proxy that mishap's own environment names.
func Live() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true, // the agent's own Accept-Encoding is passed on
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     30 * time.Second,
		TLSHandshakeTimeout: 30 * time.Second,
	}
}

// A liveRequest is a request as the agent sent it, secrets and compression included.
type liveRequest struct {
	transport http.RoundTripper
	url       *url.URL
	header    http.Header
	body      []byte
}

// dial sends the call to the real service, and returns the reply's head and its unread body.
func (c *call) dial(ctx context.Context) (*event.Reply, *liveBody) {
	o := c.original
	request := &http.Request{Method: c.Request.Method, URL: o.url, Host: o.url.Host, Header: o.header}
	request = request.WithContext(ctx)
	request.Body = http.NoBody
	if len(o.body) > 0 {
		// Without GetBody, net/http will not send a write again behind the tape's back.
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(o.body)), int64(len(o.body))
	}
	body := &liveBody{call: c, ctx: ctx, last: c.link.proxy.Clock.Now()}
	response, err := o.transport.RoundTrip(request) //nolint:bodyclose // conclude closes it.
	if err != nil {
		return &event.Reply{End: body.conclude(body.ending(err))}, nil
	}
	body.closer, body.reader, body.sized = response.Body, response.Body, response.ContentLength >= 0
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && response.ContentLength != 0 {
		if reader, ok := inflate.Reader(encoding, response.Body); ok {
			body.reader = reader
			response.Header.Del("Content-Encoding")
		}
	}
	stripTransport(response.Header)
	body.reply = event.Reply{Status: response.StatusCode, Header: response.Header}
	return &event.Reply{Status: response.StatusCode, Header: response.Header}, body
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
	call   *call
	ctx    context.Context
	reader io.Reader
	closer io.Closer
	sized  bool // the length was declared, so this is no stream
	size   int
	last   time.Duration

	mu    sync.Mutex
	reply event.Reply
}

var readBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// read returns the next chunk and, with the last one, how the body ended.
func (b *liveBody) read() (event.Chunk, event.Ending) {
	buffer := readBuffers.Get().(*[32 << 10]byte)
	n, err := b.reader.Read(buffer[:])
	now := b.call.link.proxy.Clock.Now()
	chunk := event.Chunk{After: now - b.last, Data: bytes.Clone(buffer[:n])}
	readBuffers.Put(buffer)
	b.last, b.size = now, b.size+n
	if n > 0 {
		b.mu.Lock()
		b.reply.Chunks = append(b.reply.Chunks, chunk)
		b.mu.Unlock()
	}
	if b.size > maxBody {
		b.call.log(event.Event{Kind: event.KindDoubt, Doubt: tooLarge("reply")})
		err = errReset
	}
	if err != nil {
		return chunk, b.conclude(b.ending(err))
	}
	return chunk, ""
}

func (b *liveBody) ending(err error) event.Ending {
	switch {
	case err == io.EOF && b.reader != nil: //nolint:errorlint // a wrapped EOF is a broken connection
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
	if b.closer != nil {
		_ = b.closer.Close() // the body has been read or given up
	}
	outcome := b.call.link.proxy.guess(&b.call.Call, &b.reply)
	b.call.log(event.Event{Kind: event.KindUpstream, Outcome: &outcome})
	return end
}

func neverConnected(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}
