package runner

import (
	"context"
	"testing"
	"time"
)

// This guards what synctest does not document: that it runs on a zero
// testing.T, and that a leak can be recovered from.
func TestABubbleNeedsNoTest(t *testing.T) {
	var passed time.Duration
	leaked, stuck := inBubble(func(context.Context) {
		began := time.Now()
		<-time.After(24 * time.Hour)
		passed = time.Since(began)
		go func() { select {} }()
	}, func() int { return 0 })
	if passed != 24*time.Hour || !leaked || stuck != "" {
		t.Errorf("%v passed; leaked %v; stuck %q", passed, leaked, stuck)
	}
}
