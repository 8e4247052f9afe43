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
	// ErrReset ends a reply whose connection is to be broken.
	ErrReset = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
)

// A Delivery hands a reply to the agent piece by piece, on any transport.
//
// The reply is on the tape before the agent has its last byte, so the agent's
// next call always comes after it.
type Delivery interface {
	// Head has the reply's status and header.
	Head() *event.Reply
	// Ready reports whether the next piece of the body can be expected at once.
	Ready() bool
	// Next returns the next piece of the body, or io.EOF after a whole one.
	Next() ([]byte, error)
	// Whole reports whether all of the body has been handed over, and ends cleanly.
	Whole() bool
	// HangUp lets go of the call. It is safe beside Next, which it interrupts.
	HangUp()
	// CountAs sets what the call adds to [Link.Parked], where it is not one open request of the agent's.
	CountAs(func(parked bool) int)
}

type delivery struct {
	*call
	reply *event.Reply
	live  *liveBody // the rest of the body, if it is still coming from a real service
	// The first sent chunks count as delivered, and the first read have been handed over.
	sent, read int
}

func (d *delivery) Head() *event.Reply { return d.reply }

// begin returns once the headers can be sent, or with the error that comes instead.
func (d *delivery) begin() error {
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
func (d *delivery) send() {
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

func (d *delivery) Ready() bool { return d.read < d.sent || d.live != nil && d.live.Sized }

func (d *delivery) Whole() bool {
	return d.live == nil && d.read == len(d.reply.Chunks) && d.reply.End == event.Whole
}

func (d *delivery) CountAs(count func(parked bool) int) { d.countAs.Store(&count) }

func (d *delivery) Next() ([]byte, error) {
	if d.session != nil && d.live == nil && d.reply.End == "" && d.read == len(d.reply.Chunks) {
		d.session.Continue(d.reply)
		d.mu.Lock()
		d.told.Failed = d.reply.Failed
		d.mu.Unlock()
		d.send()
	}
	if d.live != nil {
		return d.nextLive()
	}
	chunks := d.reply.Chunks
	if d.read == len(chunks) && d.keepAlive != nil && d.reply.End == event.Abandoned {
		return d.nextKeepAlive()
	}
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

func (d *delivery) nextLive() ([]byte, error) {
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

func (d *delivery) conclude() error {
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
	return ErrReset
}

// abandon ends a call that the agent has left, and returns the error that it would see.
func (d *delivery) abandon() error {
	err := cmp.Or(d.ctx.Err(), context.Canceled)
	d.HangUp()
	if d.link.IsCut() {
		return ErrSevered
	}
	return err
}

func (d *delivery) HangUp() {
	d.cancel()
	d.finish(event.Abandoned)
}
