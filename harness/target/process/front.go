package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"regexp"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
)

// A front takes the ports of an agent that is being recorded. It passes on all
// that arrives there from outside, and puts the requests and their answers on the tape.
type front struct {
	start *start
	ctx   context.Context

	mu sync.Mutex
	// asked counts the requests on the tape, and open those of them that have no answer yet.
	asked, open int
}

// listen takes an address until the start has ended, for the agent's server on the same port.
func (f *front) listen(address netip.AddrPort) error {
	network := "tcp"
	if address.Addr().Is4() {
		network = "tcp4"
	}
	listener, err := new(net.ListenConfig).Listen(f.ctx, network, address.String())
	if err == nil {
		f.serve(listener, int(address.Port()))
	}
	return err
}

func (f *front) serve(listener net.Listener, port int) {
	context.AfterFunc(f.ctx, func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go f.admit(conn, port)
		}
	}()
}

var requestLine = regexp.MustCompile(`^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /`)

// admit reads a connection as HTTP if it begins like that. In some protocols the server speaks first.
func (f *front) admit(outer net.Conn, port int) {
	stop := context.AfterFunc(f.ctx, func() { _ = outer.Close() })
	inner, err := f.start.dialOwn(port)
	if err != nil {
		stop()
		_ = outer.Close()
		return
	}
	defer func() { _ = inner.Close() }()
	asks, says := bufio.NewReader(outer), bufio.NewReader(inner)
	var peeking sync.WaitGroup
	peeking.Go(func() {
		if _, err := says.Peek(1); err == nil {
			_ = outer.SetReadDeadline(time.Now())
		}
	})
	_, _ = asks.Peek(1) // whatever failed does so again below
	_ = inner.SetReadDeadline(time.Now())
	peeking.Wait()
	_, _ = inner.SetReadDeadline(time.Time{}), outer.SetReadDeadline(time.Time{})
	if opening, _ := asks.Peek(asks.Buffered()); requestLine.Match(opening) {
		_ = inner.Close() // some servers take one connection at a time
		handler := func(w http.ResponseWriter, r *http.Request) { f.take(w, r, port) }
		server := &http.Server{Handler: http.HandlerFunc(handler), ErrorLog: unlogged, ReadHeaderTimeout: time.Hour}
		_ = server.Serve(&onlyConn{Conn: outer, reader: asks}) // it goes on with the connection that it has
		return
	}
	go func() {
		_, _ = io.Copy(inner, asks) // however the copying ends, the other side hears of it
		_ = inner.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(outer, says)
	stop()
	_ = outer.Close()
}

var unlogged = log.New(io.Discard, "", 0)

// An onlyConn is a connection that has been peeked at, and a listener that has no other.
type onlyConn struct {
	net.Conn
	reader   io.Reader
	accepted bool
}

type peekedConn struct {
	net.Conn
	reader io.Reader
}

func (c peekedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

func (l *onlyConn) Addr() net.Addr { return l.LocalAddr() }
func (l *onlyConn) Close() error   { return nil }

func (l *onlyConn) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return peekedConn{l.Conn, l.reader}, nil
}

// relayTo passes requests on to a server of the agent's own, as they came.
func (s *start) relayTo(port int) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", "localhost", r.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				if values, sent := r.In.Header[name]; sent {
					r.Out.Header[name] = values
				}
			}
		},
		Transport: &http.Transport{
			DisableKeepAlives: true, DisableCompression: true,
			DialContext: func(context.Context, string, string) (net.Conn, error) { return s.dialOwn(port) },
		},
		FlushInterval: -1,
		ErrorLog:      unlogged,
		ErrorHandler:  func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}

var (
	healthCheck = regexp.MustCompile(`(?i)^(/api)?(/v\d+|/-|/actuator|/internal)?` +
		`/_*(health[\w/-]*|ready\w*|readiness|livez?|liveness|alive|ping|up|ok|status|metrics|version|docs)?/?$`)
	// pagePart is what a browser fetches for a page.
	pagePart = regexp.MustCompile(`^/(_next|@vite|static|assets|\.well-known)/|openapi\.json$|` +
		`\.(html|m?js|css|map|ico|png|svg|woff2?)$`)
)

// isIncidental reports whether a request gives the agent no work.
func isIncidental(r *http.Request) bool {
	switch r.Method {
	case http.MethodHead, http.MethodOptions:
		return true
	case http.MethodGet:
		return r.Header.Get("Upgrade") == "websocket" || pagePart.MatchString(r.URL.Path) ||
			healthCheck.MatchString(r.URL.Path) && r.URL.RawQuery == ""
	}
	return false
}

// take passes one request on. An incidental one goes on the tape only if its answer sets a cookie.
func (f *front) take(w http.ResponseWriter, r *http.Request, port int) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if err != nil {
		http.Error(w, "mishap cannot record this request: "+err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	r.Header.Del("Accept-Encoding") // the tape holds answers that can be read
	request := &event.Message{Method: r.Method, Path: r.URL.RequestURI(), Header: keptHeader(r.Header)}
	request.SetBody(body)
	if port != f.start.port {
		request.Port = port
	}
	if r.Header.Get("Origin") != "" {
		request.Header.Set("Host", r.Host) // a service may compare the two
	}

	heard := new(heardBody)
	relay := f.start.relayTo(port)
	relay.ModifyResponse = func(response *http.Response) error {
		if request.N == 0 && r.Method == http.MethodGet && response.Header.Get("Set-Cookie") != "" {
			f.ask(request)
		}
		if response.StatusCode != http.StatusSwitchingProtocols {
			heard.ReadCloser = response.Body
			heard.status, heard.header = response.StatusCode, keptHeader(response.Header)
			response.Body = heard
		}
		return nil
	}
	if !isIncidental(r) {
		f.ask(request)
	}
	// The answer is on the tape before the caller has the whole of it, and can send its next request.
	finish := sync.OnceFunc(func() { f.answer(request, heard, r.Context().Err() != nil) })
	defer finish()
	relay.ServeHTTP(lastWrite{w, heard, finish}, r)
}

// A heardBody keeps an answer as it is read.
type heardBody struct {
	io.ReadCloser
	status int
	header http.Header
	kept   keptBody
	whole  bool
}

func (b *heardBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	_, _ = b.kept.Write(data[:n]) // it never fails
	b.whole = errors.Is(err, io.EOF)
	return n, err
}

// A lastWrite calls a function before it passes on the end of an answer.
type lastWrite struct {
	http.ResponseWriter
	heard  *heardBody
	before func()
}

func (w lastWrite) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w lastWrite) Write(data []byte) (int, error) {
	if w.heard.whole {
		w.before()
	}
	return w.ResponseWriter.Write(data)
}

func (f *front) ask(request *event.Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked++
	f.open++
	request.N = f.asked
	delivery := &event.Delivery{Cause: event.First, Request: request}
	f.start.proxy.Log.Append(event.Event{Kind: event.KindDelivery, Task: f.start.Tasks[0].ID, Delivery: delivery})
}

// answer puts on the tape what the agent said. A caller that has read enough may hang up, which is no failure.
func (f *front) answer(request *event.Message, heard *heardBody, hungUp bool) {
	if request.N == 0 {
		return
	}
	m := &event.Message{N: request.N, Header: heard.header, Cut: !heard.whole && !hungUp}
	m.SetBody(heard.kept.data)
	claim := &event.Claim{State: answers.Read(heard.status, m).State, Status: heard.status, Answer: m}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() == nil {
		if f.open--; request.N == 1 && f.start.Drive == "" {
			_, _ = fmt.Fprintln(f.start.stderr,
				"mishap: recorded a request to the agent. Send more, or press Ctrl-C to end.")
		}
		f.start.proxy.Log.Append(event.Event{Kind: event.KindClaim, Task: f.start.Tasks[0].ID, Claim: claim})
	}
}

// hasServed reports whether requests have come, and each has had its answer.
func (f *front) hasServed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked > 0 && f.open == 0
}

func (f *front) wasAsked() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.asked > 0
}
