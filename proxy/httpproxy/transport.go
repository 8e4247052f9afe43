// Package httpproxy is the proxy's HTTP transport. It turns an agent's requests
// into calls, in this process or over sockets, and sends calls to real services.
package httpproxy

import (
	"net/http"
	"strconv"

	"github.com/mishap-dev/mishap/proxy"
)

// A Link is the HTTP side of one start's link: an [http.RoundTripper], and a source of handlers.
type Link struct {
	*proxy.Link
	// Live may be nil, if no call is for a real service.
	Live Router
}

// RoundTrip carries a call from an agent in this process, with no socket. If
// the start has been killed, the calling goroutine ends instead of returning.
func (l Link) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil && !l.IsCut() {
		return nil, err
	}
	header := r.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	d, err := l.carry(r, r.URL, header)
	if err != nil {
		return nil, proxy.Crash(err)
	}
	return &http.Response{
		StatusCode: d.Head().Status, Status: strconv.Itoa(d.Head().Status) + " " + http.StatusText(d.Head().Status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: d.Head().Header.Clone(), Body: &responseBody{delivery: d}, ContentLength: -1, Request: r,
	}, nil
}

type responseBody struct {
	delivery proxy.Delivery
	rest     []byte
	err      error
}

func (b *responseBody) Read(into []byte) (int, error) {
	for len(b.rest) == 0 && b.err == nil {
		b.rest, b.err = b.delivery.Next()
	}
	if len(b.rest) == 0 {
		return 0, proxy.Crash(b.err)
	}
	n := copy(into, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

// Close may be called during a Read, to interrupt it.
func (b *responseBody) Close() error {
	b.delivery.HangUp()
	return nil
}
