package proxy

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"slices"
	"syscall"

	"github.com/mishap-dev/mishap/tape/event"
)

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	errReset   = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
)

// A Delivery hands a reply to the agent piece by piece, on any transport.
//
// The reply is on the tape before the agent has its last byte, so the agent's
// next call always comes after it.
type Delivery struct {
	*call
	reply *event.Reply
	live  *liveBody // the rest of the body, if it is still coming from a real service
	// The first sent chunks count as delivered, and the first read have been handed over.
	sent, read int
	asking     bool // more chunks will come once the agent has answered a question
	opening    *opening
}

// Head has the reply's status and header.
func (d *Delivery) Head() *event.Reply { return d.reply }

// begin returns once the headers can be sent, or with the error that comes instead.
func (d *Delivery) begin() error {
	if d.reply.Status == 0 {
		return d.conclude()
	}
	if !d.wanted() {
		return d.abandon()
	}
	d.mu.Lock()
	d.told = event.Reply{Status: d.reply.Status, Header: d.reply.Header, Failed: d.reply.Failed, Answer: d.reply.Answer}
	d.mu.Unlock()
	if d.live == nil {
		d.send()
	}
	return nil
}

// send counts every chunk that is due as delivered, as a socket's buffer would:
// an agent that sees a success and never reads its body has still been told.
func (d *Delivery) send() {
	chunks := d.reply.Chunks
	for d.sent < len(chunks) && chunks[d.sent].After == 0 {
		d.sent++
	}
	d.mu.Lock()
	d.told.Chunks = chunks[:d.sent]
	d.mu.Unlock()
	if d.sent == len(chunks) && (d.reply.End == event.Whole || d.reply.End == event.Reset) {
		d.finish(d.reply.End)
	}
}

// Ready reports whether the first piece of the body can be expected at once.
func (d *Delivery) Ready() bool { return d.sent > 0 || d.live != nil && d.live.Sized }

// Whole reports whether all of the body has been handed over, and ends cleanly.
func (d *Delivery) Whole() bool {
	return d.listening.Load() == nil && d.live == nil && d.read == len(d.reply.Chunks) && d.reply.End == event.Whole
}

// Next returns the next piece of the body, or io.EOF after a whole one.
func (d *Delivery) Next() ([]byte, error) {
	if channel := d.listening.Load(); channel != nil {
		return channel.Next()
	}
	data, err := d.nextOwn()
	if d.opening != nil && err == nil {
		data = d.watchForEndpoint(data)
	}
	return data, err
}

func (d *Delivery) nextOwn() ([]byte, error) {
	if d.asking && d.read == len(d.reply.Chunks) {
		d.continueAsking()
	}
	if d.live != nil {
		return d.nextLive()
	}
	chunks := d.reply.Chunks
	if d.read == len(chunks) {
		return nil, d.conclude()
	}
	if d.read == d.sent {
		if !d.park(chunks[d.read].After, nil) {
			return nil, d.abandon()
		}
		d.sent++
		d.send()
	}
	d.read++
	return chunks[d.read-1].Data, nil
}

func (d *Delivery) nextLive() ([]byte, error) {
	chunk, end := d.live.read()
	if len(chunk.Data) > 0 {
		d.mu.Lock()
		d.told.Chunks = append(d.told.Chunks, chunk)
		d.mu.Unlock()
	}
	if end == "" {
		return chunk.Data, nil
	}
	d.mu.Lock()
	d.reply.Chunks = slices.Clip(d.told.Chunks)
	d.mu.Unlock()
	d.live = nil
	d.reply.End = end
	d.sent = len(d.reply.Chunks)
	d.read = len(d.reply.Chunks)
	if end != event.Abandoned {
		d.finish(end)
	}
	return chunk.Data, nil
}

func (d *Delivery) conclude() error {
	end := d.reply.End
	if end == event.Abandoned || end == event.Severed {
		d.park(forever, nil)
		return d.abandon()
	}
	d.finish(end)
	switch {
	case end == event.Whole:
		return io.EOF
	case d.link.IsCut():
		return ErrSevered
	case end == event.Refused:
		return errRefused
	}
	return errReset
}

// abandon ends a call that the agent has left, and returns the error that it would see.
func (d *Delivery) abandon() error {
	err := cmp.Or(d.ctx.Err(), context.Canceled)
	d.HangUp()
	if d.link.IsCut() {
		return ErrSevered
	}
	return err
}

// HangUp lets go of the call. It is safe beside Next, which it interrupts.
func (d *Delivery) HangUp() {
	d.cancel()
	d.finish(event.Abandoned)
}
