package answers

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

// InCallback reads the body of a call by which a service tells its caller how the work went.
func InCallback(r *event.Request) Reading {
	m := &event.Message{Header: r.Header}
	m.SetBody(r.Body)
	return Read(http.StatusOK, m)
}

// TellsEnd reports whether a call tries to tell the caller that the work has ended: by
// the callback of that name or, since failures may have an address of their own, by any.
func TellsEnd(callback string, r *event.Request) bool {
	if r.Peer != event.Tool {
		return false
	}
	said := InCallback(r).State
	return said == event.ClaimFailed || said == event.ClaimSucceeded && r.Name == callback
}
