package httpproxy

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/inflate"
)

// A Router returns the way to the real service behind a URL, or nil to leave the call to the proxy's upstream.
type Router func(*url.URL) http.RoundTripper

// Always sends every call through one transport.
func Always(transport http.RoundTripper) Router {
	return func(*url.URL) http.RoundTripper { return transport }
}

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

// dialer sends a request as the agent made it, secrets and compression included.
func dialer(transport http.RoundTripper, original *http.Request, body []byte) proxy.Dialer {
	return func(ctx context.Context) (proxy.LiveReply, error) {
		request := original.WithContext(ctx)
		request.Body = http.NoBody
		if len(body) > 0 {
			// Without GetBody, net/http will not send a write again behind the tape's back.
			request.Body = io.NopCloser(bytes.NewReader(body))
			request.ContentLength = int64(len(body))
		}
		response, err := transport.RoundTrip(request) //nolint:bodyclose // The proxy closes it.
		if err != nil {
			return proxy.LiveReply{}, err
		}
		reply := proxy.LiveReply{
			Status: response.StatusCode, Header: response.Header,
			Body: response.Body, Closer: response.Body, Sized: response.ContentLength >= 0,
		}
		if encoding := response.Header.Get("Content-Encoding"); encoding != "" && response.ContentLength != 0 {
			if reader, ok := inflate.Reader(encoding, response.Body); ok {
				reply.Body = reader
				response.Header.Del("Content-Encoding")
			}
		}
		stripTransport(reply.Header)
		return reply, nil
	}
}
