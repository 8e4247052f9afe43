package proxy

import "time"

// A keepAlive is what a silent reply goes on sending. The tape only counts its pieces.
type keepAlive struct {
	every time.Duration
	piece func(n int) []byte
}

func (h *host) KeepAlive(every time.Duration, piece func(n int) []byte) {
	h.call.keepAlive = &keepAlive{max(every, time.Millisecond), piece}
}

// nextKeepAlive waits for the next piece. The peer counts as silent all the while, as it says nothing.
func (d *delivery) nextKeepAlive() ([]byte, error) {
	d.mu.Lock()
	d.silentSince = min(d.silentSince, d.link.proxy.Clock.Now())
	d.mu.Unlock()
	if !d.park(d.keepAlive.every, nil) {
		return nil, d.abandon()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.told.KeepAlives++
	return d.keepAlive.piece(d.told.KeepAlives), nil
}
