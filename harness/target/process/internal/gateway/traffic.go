package gateway

import (
	"net"
	"sync"
)

// traffic counts the bytes on each of the agent's connections. Beside the
// agent's own counts, they show whether anything is on its way.
type traffic struct {
	mu    sync.Mutex
	conns map[string]*countedConn
	ended map[string]bool
}

// A countedConn counts the bytes that pass, and the requests that are being served.
type countedConn struct {
	net.Conn
	traffic *traffic
	id      string

	// The traffic's mutex guards these.
	read, written int64
	reading       bool // everything read so far has been acted on
	requests      int  // being served
}

func (t *traffic) open(conn net.Conn, id string) *countedConn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.conns == nil {
		t.conns = map[string]*countedConn{}
		t.ended = map[string]bool{}
	}
	c := &countedConn{Conn: conn, traffic: t, id: id}
	t.conns[id] = c
	return c
}

func (c *countedConn) update(change func()) {
	c.traffic.mu.Lock()
	defer c.traffic.mu.Unlock()
	change()
}

func (c *countedConn) work(requests int) { c.update(func() { c.requests += requests }) }

func (c *countedConn) Read(data []byte) (int, error) {
	c.update(func() { c.reading = true })
	n, err := c.Conn.Read(data)
	c.update(func() { c.reading, c.read = false, c.read+int64(n) })
	return n, err
}

func (c *countedConn) Write(data []byte) (int, error) {
	c.update(func() { c.written += int64(len(data)) })
	return c.Conn.Write(data)
}

func (c *countedConn) Close() error {
	err := c.Conn.Close()
	c.update(func() {
		if c.traffic.conns[c.id] == c {
			delete(c.traffic.conns, c.id)
			c.traffic.ended[c.id] = true
		}
	})
	return err
}

// Counts are the bytes that the agent has sent and received on a connection.
type Counts struct {
	Sent     int64 `json:"sent"`
	Received int64 `json:"received"`
	// Ending means that the agent has begun to close it.
	Ending bool `json:"ending"`
}

// A Flow is the state of the traffic between an idle agent and mishap.
type Flow int

// The flows. Of two at once, the greater counts.
const (
	Still    Flow = iota // nothing is on its way, and each open request is parked
	Inbound              // mishap has something to read or to do
	Outbound             // the agent has something to read
)

// Flow compares the agent's counts, by local port or by "mcp:PID", with the
// gateway's. Parked is how many calls were parked just before.
func (g *Gateway) Flow(agent map[string]Counts, parked int) Flow {
	t := &g.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	still, requests := len(agent) == len(t.conns), 0
	for id, counts := range agent {
		c := t.conns[id]
		switch {
		case c == nil && t.ended[id], c != nil && c.written > counts.Received:
			return Outbound
		case c == nil, counts.Ending, c.read != counts.Sent, c.requests == 0 && !c.reading:
			still = false
		default:
			requests += c.requests
		}
	}
	if still && requests == parked {
		return Still
	}
	return Inbound
}

// Knows reports whether one of the agent's connections has led to the gateway.
func (g *Gateway) Knows(id string) bool {
	t := &g.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conns[id] != nil || t.ended[id]
}
