package gateway

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

type (
	realServerKey struct{}
	sentKey       struct{} // a function to call once the server has the request
)

// RealStdio carries a stdio call to the real server, which runs only while recording.
type RealStdio struct{}

// RoundTrip implements [http.RoundTripper].
func (RealStdio) RoundTrip(r *http.Request) (*http.Response, error) {
	server, ok := r.Context().Value(realServerKey{}).(*realServer)
	if !ok {
		return nil, io.ErrClosedPipe
	}
	return server.roundTrip(r)
}

// A realServer presents a server's pipes as MCP's streamable HTTP would.
type realServer struct {
	conn net.Conn
	gone chan struct{}

	mu      sync.Mutex
	waiting []*exchange     // oldest first
	aside   map[string]bool // ids of the requests that it made outside any call
}

// An exchange is a request that awaits its response.
type exchange struct {
	id       string
	ctx      context.Context
	messages chan []byte // ends with the response, and is then closed
}

// serveReal reads the server's output. What belongs to no call goes to aside, and not on the tape.
func serveReal(conn net.Conn, aside func(message []byte)) *realServer {
	s := &realServer{conn: conn, gone: make(chan struct{}), aside: map[string]bool{}}
	go func() {
		defer close(s.gone)
		for messages := lines(conn); messages.Scan(); {
			message := bytes.Clone(messages.Bytes())
			e, last := s.claim(message)
			if e == nil {
				aside(message)
				continue
			}
			select {
			case e.messages <- message:
			case <-e.ctx.Done():
			}
			if last {
				close(e.messages)
			}
		}
	}()
	return s
}

func isResponse(message []byte) bool { return !gjson.GetBytes(message, "method").Exists() }

// claim finds the exchange that a message from the server belongs to.
func (s *realServer) claim(message []byte) (owner *exchange, last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = slices.DeleteFunc(s.waiting, func(e *exchange) bool { return e.ctx.Err() != nil })
	id := gjson.GetBytes(message, "id").Raw
	switch i := slices.IndexFunc(s.waiting, func(e *exchange) bool { return e.id == id }); {
	case !isResponse(message) && len(s.waiting) > 0:
		return s.waiting[0], false
	case !isResponse(message):
		s.aside[id] = id != ""
	case i >= 0:
		owner = s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
	return owner, true
}

// answerAside passes on the client's response to a request that is not on the tape.
func (s *realServer) answerAside(message []byte) bool {
	id := gjson.GetBytes(message, "id").Raw
	s.mu.Lock()
	aside := isResponse(message) && s.aside[id]
	s.mu.Unlock()
	if aside {
		_, _ = s.conn.Write(append(message, '\n')) // a dead server is noticed by its output
	}
	return aside
}

// endInput closes the server's stdin and waits for its stdout to close.
func (s *realServer) endInput(ctx context.Context) {
	_ = s.conn.(*net.UnixConn).CloseWrite()
	select {
	case <-s.gone:
	case <-ctx.Done():
	}
}

func (s *realServer) roundTrip(r *http.Request) (*http.Response, error) {
	message, _ := io.ReadAll(r.Body) // it is in memory
	e := &exchange{id: requestID(message), ctx: r.Context(), messages: make(chan []byte)}
	if e.id != "" {
		s.mu.Lock()
		s.waiting = append(s.waiting, e)
		s.mu.Unlock()
	}
	if _, err := s.conn.Write(append(message, '\n')); err != nil {
		return nil, err
	}
	if e.id == "" {
		return &http.Response{StatusCode: http.StatusAccepted, Header: http.Header{}, Body: http.NoBody}, nil
	}
	e.ctx.Value(sentKey{}).(func())()
	first, err := s.next(e)
	if err != nil {
		return nil, err
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	if isResponse(first) {
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(first)), int64(len(first))
		return response, nil
	}
	body, events := io.Pipe()
	go func() {
		for message := first; err == nil; {
			if _, err = events.Write(slices.Concat([]byte("data: "), message, []byte("\n\n"))); err == nil {
				message, err = s.next(e)
			}
		}
		events.CloseWithError(err)
	}()
	response.Header.Set("Content-Type", mcp.EventStream)
	response.Body, response.ContentLength = body, -1
	return response, nil
}

func (s *realServer) next(e *exchange) ([]byte, error) {
	var message []byte
	var more bool
	select {
	case message, more = <-e.messages:
	case <-e.ctx.Done():
		return nil, e.ctx.Err()
	case <-s.gone:
		select {
		case message, more = <-e.messages: // it answered, and then exited
		default:
			return nil, io.ErrUnexpectedEOF
		}
	}
	if !more {
		return nil, io.EOF
	}
	return message, nil
}
