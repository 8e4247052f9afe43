package gateway

import (
	"net"
	"net/http"
	"sync/atomic"
)

// A session is a connection as the HTTP server sees it: any TLS is beneath it.
type session struct {
	net.Conn
	gateway  *Gateway
	counted  *countedConn
	endpoint Endpoint

	understood atomic.Bool // the current request reached a handler
	hijacked   atomic.Bool
}

// NetConn lets the proxy reach the socket, to reset it.
func (s *session) NetConn() net.Conn { return s.counted.Conn }

// Write notices the server's own answer to a request that it could not read.
func (s *session) Write(data []byte) (int, error) {
	if !s.understood.Load() {
		s.gateway.refuseProtocol("malformed HTTP or another protocol", s.endpoint.Origin)
	}
	return s.Conn.Write(data)
}

func (s *session) enter(state http.ConnState) {
	switch state {
	case http.StateActive:
		s.counted.work(+1)
	case http.StateIdle:
		s.understood.Store(false)
		s.counted.work(-1)
	case http.StateHijacked:
		s.hijacked.Store(true)
	default:
	}
}

// noticeReset closes the counted connection if the proxy has taken the socket from under it.
func (s *session) noticeReset() {
	if s.hijacked.Load() {
		_ = s.counted.Close()
	}
}

// A queue is the listener that feeds sessions to the HTTP server.
type queue struct {
	conns chan net.Conn
	done  <-chan struct{}
}

func (q *queue) put(conn net.Conn) {
	select {
	case q.conns <- conn:
	case <-q.done:
		_ = conn.Close()
	}
}

func (q *queue) Accept() (net.Conn, error) {
	select {
	case conn := <-q.conns:
		return conn, nil
	case <-q.done:
		return nil, net.ErrClosed
	}
}

func (q *queue) Close() error   { return nil }
func (q *queue) Addr() net.Addr { return &net.TCPAddr{} }
