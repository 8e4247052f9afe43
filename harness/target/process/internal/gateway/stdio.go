package gateway

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// StdioScheme is the scheme of calls to an MCP server that speaks over stdio.
const StdioScheme = mcp.StdioScheme

// maxMessage bounds one line of JSON-RPC.
const maxMessage = 256 << 20

// A stdio is one MCP client talking to what it takes for its server's pipes.
type stdio struct {
	gateway *Gateway
	url     *url.URL
	counted *countedConn
	server  *realServer // nil offline

	writing sync.Mutex
	mu      sync.Mutex
	open    map[string]context.CancelFunc // requests, by id
}

// ServeStdio turns each JSON-RPC message from client into a POST to
// stdio://name/, until either side ends. Pid is the wrapper's. Server is the
// real server's stdin and stdout while recording, and otherwise nil.
func (g *Gateway) ServeStdio(name string, pid int, client, server net.Conn) {
	s := &stdio{
		gateway: g,
		url:     &url.URL{Scheme: StdioScheme, Host: name, Path: "/"},
		open:    map[string]context.CancelFunc{},
	}
	s.counted = g.traffic.open(client, "mcp:"+strconv.Itoa(pid))
	ctx, die := context.WithCancel(g.ctx)
	defer die()
	context.AfterFunc(ctx, func() { _ = s.counted.Close() })
	if server != nil {
		s.server = serveReal(server, s.write)
		defer func() { _ = server.Close() }()
		go func() {
			<-s.server.gone
			s.awaitRequests(ctx)
			die()
		}()
		ctx = context.WithValue(ctx, realServerKey{}, s.server)
	}
	for messages := lines(s.counted); messages.Scan(); {
		if message := bytes.TrimSpace(messages.Bytes()); len(message) > 0 {
			s.receive(ctx, bytes.Clone(message), die)
		}
	}
	// At the end of its input a server finishes what it was asked, and exits.
	if s.server != nil {
		s.server.endInput(ctx)
	}
	s.awaitRequests(ctx)
}

func lines(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxMessage)
	return scanner
}

// requestID is empty unless the message awaits a response.
func requestID(message []byte) string {
	if decoded, _ := mcp.Decode(message); decoded.IsRequest() {
		return decoded.ID
	}
	return ""
}

func (s *stdio) receive(ctx context.Context, message []byte, die func()) {
	if s.server != nil && s.server.answerAside(message) {
		return
	}
	s.counted.work(+1)
	id := requestID(message)
	if id == "" {
		s.post(ctx, message, die) // at once, so that it stays ahead of the next
		decoded, _ := mcp.Decode(message)
		s.finish(decoded.Cancels())
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	s.open[id] = cancel
	s.mu.Unlock()
	sent := make(chan struct{})
	release := sync.OnceFunc(func() { close(sent) })
	go func() {
		defer release()
		defer s.finish(id)
		s.post(context.WithValue(ctx, sentKey{}, release), message, die)
	}()
	if s.server != nil {
		<-sent // the real server gets requests in the agent's order
	}
}

func (s *stdio) finish(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.open[id]; cancel != nil {
		cancel()
		delete(s.open, id)
	}
}

// awaitRequests returns once each request has been answered or parked by a fault.
func (s *stdio) awaitRequests(ctx context.Context) {
	for ctx.Err() == nil {
		parked, _ := s.gateway.link.Parked()
		s.mu.Lock()
		open := len(s.open)
		s.mu.Unlock()
		if open <= parked {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func (s *stdio) post(ctx context.Context, message []byte, die func()) {
	defer s.counted.work(-1)
	request := &http.Request{
		Method:        http.MethodPost,
		URL:           s.url,
		Host:          s.url.Host,
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          io.NopCloser(bytes.NewReader(message)),
		ContentLength: int64(len(message)),
	}
	reply := &stdioReply{header: http.Header{}, id: requestID(message), send: s.write}
	s.gateway.carry(reply, request.WithContext(ctx))
	switch {
	case !reply.broken:
		reply.end()
	case ctx.Err() == nil:
		_ = s.counted.Close() // before the request counts as served, so that the agent is never thought idle
		die()
	}
}

// write sends the client one message, on one line.
func (s *stdio) write(message []byte) {
	if message = bytes.TrimSpace(message); len(message) == 0 {
		return
	}
	message = append(bytes.ReplaceAll(message, []byte("\n"), []byte(" ")), '\n')
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.counted.Write(message) // the read loop sees a client that has gone
}
