package tape

import (
	"fmt"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestWindowStaysBounded(t *testing.T) {
	var w window
	body := make([]byte, 100_000)
	for n := 1; n <= 3*windowCalls; n++ {
		w.add(&event.Event{N: n, Task: fmt.Sprint(n), Request: &event.Request{Body: body[:minBase+n%2*90_000]}}, nil, 0)
		if w.size > windowBytes || len(w.order) > windowCalls || len(w.byTask) != len(w.bodies) {
			t.Fatalf("after %d calls: %d bytes, %d calls, %d tasks", n, w.size, len(w.order), len(w.byTask))
		}
	}
}
