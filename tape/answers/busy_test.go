package answers

import (
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestSaysBusy(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   bool
	}{
		{409, "", true},
		{429, `{"error":"session_busy"}`, true},
		{200, `{"error":"A run is already active"}`, true},
		{200, `{"reply":"The shop is busy today"}`, false},
		{404, `{"error":"no such session"}`, false},
		{403, `{"error":"blocked"}`, false},
		{502, `{"error":"the model is busy"}`, false},
	} {
		if got := SaysBusy(c.status, &event.Message{Text: c.body}); got != c.want {
			t.Errorf("%d %s: got %v", c.status, c.body, got)
		}
	}
}
