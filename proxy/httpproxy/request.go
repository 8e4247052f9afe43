package httpproxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/internal/mcphttp"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/inflate"
)

var errTooLarge = errors.New("mishap: the request body is over the limit")

// errUseHTTP is no cause for doubt: the Responses API offers the same over HTTP, to which its clients fall back.
var errUseHTTP = errors.New("mishap carries the Responses API over HTTP, and not over a WebSocket")

// carry takes an HTTP request for the target URL through the proxy, as far as
// the reply's headers. It keeps header, which must be the caller's own copy.
func (l Link) carry(r *http.Request, target *url.URL, header http.Header) (proxy.Delivery, error) {
	if protocol := uncarried(header); protocol == "WebSocket" && strings.HasSuffix(target.Path, "/responses") {
		return nil, errUseHTTP
	} else if protocol != "" {
		l.Doubt(&event.Doubt{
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
		l.Doubt(proxy.TooLarge("request"))
	}
	if err != nil {
		return nil, err
	}

	var dial proxy.Dialer
	servers := proxy.Shared[mcphttp.Servers](l.Link)
	channel := servers.ChannelAt(target)
	isPosted := channel != nil && r.Method == http.MethodPost
	if transport := l.liveTransport(target); transport != nil {
		if isPosted {
			transport = channel.Transport(transport, request.Body)
		}
		dial = dialer(transport, &http.Request{Method: r.Method, URL: target, Host: target.Host, Header: header}, raw)
	}
	if isPosted {
		return channel.Post(r.Context(), l.Link, request, dial)
	}
	d, err := l.Carry(r.Context(), request, dial, servers)
	if err != nil {
		return nil, err
	}
	return servers.Watch(d, request, target), nil
}

func (l Link) liveTransport(target *url.URL) http.RoundTripper {
	if l.Live == nil {
		return nil
	}
	return l.Live(target)
}

func readBody(body io.Reader, length int64) ([]byte, error) {
	switch {
	case body == nil || body == http.NoBody:
		return nil, nil
	case length > proxy.MaxBody:
		return nil, errTooLarge
	case length > 0:
		data := make([]byte, length)
		_, err := io.ReadFull(body, data)
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(body, proxy.MaxBody+1))
	if len(data) > proxy.MaxBody {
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
