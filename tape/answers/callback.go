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
