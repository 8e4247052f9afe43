package proxy

import (
	"errors"
	"net/http"
	"runtime"
	"strconv"
)

// RoundTrip carries a call from an agent in this process, with no socket. If
// the start has been killed, the calling goroutine ends instead of returning.
func (l *Link) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil && !l.isCut() {
		return nil, err
	}
	header := r.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	d, err := l.carry(r, r.URL, header)
	if err != nil {
		return nil, Crash(err)
	}
	return &http.Response{
		StatusCode: d.reply.Status, Status: strconv.Itoa(d.reply.Status) + " " + http.StatusText(d.reply.Status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: d.reply.Header.Clone(), Body: &responseBody{delivery: d}, ContentLength: -1, Request: r,
	}, nil
}

// Crash ends the calling goroutine if err is [ErrSevered], and otherwise
// returns err. A killed agent must not get to handle its own death.
func Crash(err error) error {
	if errors.Is(err, ErrSevered) {
		runtime.Goexit()
	}
	return err
}

type responseBody struct {
	delivery *delivery
	rest     []byte
	err      error
}

func (b *responseBody) Read(into []byte) (int, error) {
	for len(b.rest) == 0 && b.err == nil {
		b.rest, b.err = b.delivery.next()
	}
	if len(b.rest) == 0 {
		return 0, Crash(b.err)
	}
	n := copy(into, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

// Close may be called during a Read, to interrupt it.
func (b *responseBody) Close() error {
	b.delivery.hangUp()
	return nil
}
