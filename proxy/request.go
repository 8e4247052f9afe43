package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mishap-dev/mishap/proxy/internal/mcphttp"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/inflate"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// maxBody bounds one request or reply, decompressed.
const maxBody = 256 << 20

var errTooLarge = errors.New("mishap: the request body is over the limit")

func tooLarge(what string) *event.Doubt {
	return &event.Doubt{
		Code:   event.CodeBodyTooLarge,
		Reason: fmt.Sprintf("a %s body was over the limit of %d MB", what, maxBody>>20),
		Remedy: "Keep bulk transfers out of the task under test.", Voids: true,
	}
}

// carry takes an HTTP request for the target URL through the proxy, as far as
// the reply's headers. It keeps header, which must be the caller's own copy.
func (l *Link) carry(r *http.Request, target *url.URL, header http.Header) (*delivery, error) {
	if protocol := uncarried(header); protocol != "" {
		l.doubt(&event.Doubt{
			Code: event.CodeUnsupportedProtocol, Subject: target.Host,
			Reason: fmt.Sprintf("the agent spoke %s to %s, which mishap cannot carry", protocol, target.Host),
			Remedy: "Switch the agent to plain HTTP or SSE for this service.", Voids: true,
		})
		return nil, fmt.Errorf("mishap cannot carry %s: %w", protocol, errors.ErrUnsupported)
	}
	raw, err := readBody(r.Body, r.ContentLength)
	stripTransport(header)
	request := &event.Request{Method: r.Method, URL: target.String(), Header: header, Body: raw}
	if encoding := header.Get("Content-Encoding"); err == nil && encoding != "" {
		if reader, ok := inflate.Reader(encoding, bytes.NewReader(raw)); ok {
			request.Header = header.Clone()
			request.Header.Del("Content-Encoding")
			request.Body, err = readBody(reader, -1)
		}
	}
	if errors.Is(err, errTooLarge) {
		l.doubt(tooLarge("request"))
	}
	if err != nil {
		return nil, err
	}

	var original *liveRequest
	if l.proxy.Live != nil {
		if transport := l.proxy.Live(target); transport != nil {
			original = &liveRequest{transport, target, header, raw}
		}
	}
	if channel := l.proxy.mcp.ChannelAt(target); channel != nil && r.Method == http.MethodPost {
		request.URL = mcp.ChannelAddress(request.URL)
		return l.post(r.Context(), channel, request, original)
	}
	d, err := l.begin(r.Context(), request, original, nil)
	if err == nil && mcp.AsksForStream(request) {
		d.opening = &opening{url: target}
	}
	return d, err
}

// begin takes a request as far as the reply's headers.
func (l *Link) begin(
	ctx context.Context, request *event.Request, original *liveRequest, channel *mcphttp.Channel,
) (*delivery, error) {
	c := l.receive(ctx, request, original, channel)
	if c == nil {
		return nil, ErrSevered
	}
	d := c.respond()
	if err := d.begin(); err != nil {
		d.hangUp()
		return nil, err
	}
	return d, nil
}

func (l *Link) doubt(doubt *event.Doubt) {
	l.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Task: l.task, Start: l.start, Doubt: doubt})
}

func readBody(body io.Reader, length int64) ([]byte, error) {
	switch {
	case body == nil || body == http.NoBody:
		return nil, nil
	case length > maxBody:
		return nil, errTooLarge
	case length > 0:
		data := make([]byte, length)
		_, err := io.ReadFull(body, data)
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(body, maxBody+1))
	if len(data) > maxBody {
		return nil, errTooLarge
	}
	return data, err
}

func uncarried(header http.Header) string {
	switch {
	case strings.EqualFold(header.Get("Upgrade"), "websocket"):
		return "WebSocket"
	case strings.HasPrefix(header.Get("Content-Type"), "application/grpc"):
		return "gRPC"
	}
	return ""
}

// stripTransport removes the headers that describe one connection or one framing of the body.
func stripTransport(header http.Header) {
	for name := range header {
		if isTransport(name) {
			delete(header, name)
		}
	}
}

func isTransport(name string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "Te", "Trailer",
		"Transfer-Encoding", "Upgrade", "Http2-Settings", "Content-Length", "Expect", "Alt-Svc":
		return true
	}
	return false
}
