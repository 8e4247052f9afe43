package process

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
)

// callers carries mishap's requests to a service, and counts their bytes. Beside the
// service's own counts, they show whether anything is on its way.
//
// Each request has a connection of its own, and all its work is done by the goroutine that sent it.
// So one that is blocked in a read, with nothing on its way, can only be woken by the service.
type callers struct {
	// skipped means that the service has skipped some of its waiting.
	skipped atomic.Bool

	mu    sync.Mutex
	conns map[string]*callerConn // by the port that the service sees
}

type callerConn struct {
	net.Conn
	port string
	all  *callers
	// The callers' mutex guards these.
	read, written int64
	reading       bool
}

// send makes one request over a new connection to the service.
func (all *callers) send(conn net.Conn, request *http.Request) (*http.Response, error) {
	c := &callerConn{Conn: conn, all: all, port: strconv.Itoa(conn.LocalAddr().(*net.TCPAddr).Port)}
	c.update(func() {
		if all.conns == nil {
			all.conns = map[string]*callerConn{}
		}
		all.conns[c.port] = c
	})
	body := answerBody{conn: c, stop: context.AfterFunc(request.Context(), func() { _ = c.Close() })}
	request = request.Clone(request.Context())
	request.Close = true
	_ = request.Write(c) // a service may answer without reading all of it; otherwise the read fails too
	for reader := bufio.NewReader(c); ; {
		response, err := http.ReadResponse(reader, request)
		if err != nil {
			_ = body.Close()
			return nil, err
		}
		if response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols {
			body.Reader, response.Body = response.Body, &body
			return response, nil
		}
	}
}

// An answerBody takes its connection with it when it is closed.
type answerBody struct {
	io.Reader
	conn *callerConn
	stop func() bool
}

func (b *answerBody) Close() error {
	b.stop()
	return b.conn.Close()
}

func (c *callerConn) update(change func()) {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	change()
}

func (c *callerConn) Read(data []byte) (int, error) {
	c.update(func() { c.reading = true })
	n, err := c.Conn.Read(data)
	c.update(func() { c.reading, c.read = false, c.read+int64(n) })
	return n, err
}

func (c *callerConn) Write(data []byte) (int, error) {
	c.update(func() { c.written += int64(len(data)) })
	return c.Conn.Write(data)
}

func (c *callerConn) Close() error {
	c.update(func() {
		if c.all.conns[c.port] == c {
			delete(c.all.conns, c.port)
		}
	})
	return c.Conn.Close()
}

// flow compares the service's counts with the callers'. If all is still, waiting is how many of them wait for it.
func (all *callers) flow(service map[string]gateway.Counts) (flow gateway.Flow, waiting int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for port := range service {
		if all.conns[port] == nil {
			return gateway.Outbound, 0 // it has yet to see that the connection was closed
		}
	}
	for port, c := range all.conns {
		switch counts, open := service[port]; {
		case !open && c.read == 0, open && c.written > counts.Received:
			return gateway.Outbound, 0
		case !open, counts.Ending, c.read != counts.Sent:
			flow = gateway.Inbound
		case c.reading:
			waiting++
		}
	}
	return flow, waiting
}
