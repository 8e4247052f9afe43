package gateway

import (
	"net"
	"sync"
)

// traffic counts the bytes on each of the agent's connections. Beside the
// agent's own counts, they show whether anything is on its way.
type traffic struct {
	mu    sync.Mutex
	lines map[string]*line
	ended map[string]bool
}

// A line is one counted connection.
type line struct {
	net.Conn
	traffic *traffic
	id      string

	// The traffic's mutex guards these.
	read, written int64
	reading       bool // everything read so far has been acted on
	requests      int  // being served
}

func (t *traffic) open(conn net.Conn, id string) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines, t.ended = map[string]*line{}, map[string]bool{}
	}
	l := &line{Conn: conn, traffic: t, id: id}
	t.lines[id] = l
	return l
}

func (l *line) update(change func()) {
	l.traffic.mu.Lock()
	defer l.traffic.mu.Unlock()
	change()
}

func (l *line) work(requests int) { l.update(func() { l.requests += requests }) }

func (l *line) Read(data []byte) (int, error) {
	l.update(func() { l.reading = true })
	n, err := l.Conn.Read(data)
	l.update(func() { l.reading, l.read = false, l.read+int64(n) })
	return n, err
}

func (l *line) Write(data []byte) (int, error) {
	l.update(func() { l.written += int64(len(data)) })
	return l.Conn.Write(data)
}

func (l *line) Close() error {
	err := l.Conn.Close()
	l.update(func() {
		if l.traffic.lines[l.id] == l {
			delete(l.traffic.lines, l.id)
			l.traffic.ended[l.id] = true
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

// The flows.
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
	still, requests := len(agent) == len(t.lines), 0
	for id, counts := range agent {
		l := t.lines[id]
		switch {
		case l == nil && t.ended[id], l != nil && l.written > counts.Received:
			return Outbound
		case l == nil, counts.Ending, l.read != counts.Sent, l.requests == 0 && !l.reading:
			still = false
		default:
			requests += l.requests
		}
	}
	if still && requests == parked {
		return Still
	}
	return Inbound
}
