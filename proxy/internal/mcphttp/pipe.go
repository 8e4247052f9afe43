package mcphttp

import (
	"io"
	"sync"
)

// A pipe passes pieces of a body to one reader, and never keeps a writer waiting.
type pipe struct {
	mu      sync.Mutex
	changed *sync.Cond
	unread  []byte
	err     error // follows what is unread
	waiting bool
}

func newPipe() *pipe {
	p := new(pipe)
	p.changed = sync.NewCond(&p.mu)
	return p
}

// write adds data, and then ends the pipe if err is not nil.
func (p *pipe) write(data []byte, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.unread, p.err = append(p.unread, data...), err
		p.changed.Signal()
	}
}

// take returns at most limit bytes.
func (p *pipe) take(limit int) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.waiting = true; len(p.unread) == 0 && p.err == nil; {
		p.changed.Wait()
	}
	p.waiting = false
	if len(p.unread) == 0 {
		return nil, p.err
	}
	size := min(limit, len(p.unread))
	data := p.unread[:size:size]
	p.unread = p.unread[size:]
	return data, nil
}

func (p *pipe) isIdle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting && len(p.unread) == 0 && p.err == nil
}

func (p *pipe) Read(into []byte) (int, error) {
	data, err := p.take(len(into))
	return copy(into, data), err
}

func (p *pipe) Close() error {
	p.write(nil, io.ErrClosedPipe)
	return nil
}
