package process

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAStartKeepsItsTurnWhileItWorks(t *testing.T) {
	t.Parallel()
	const settling = idleLooks * betweenLooks
	for name, c := range map[string]struct {
		calls       bool
		works, want time.Duration
	}{
		"a quick start":         {true, 0, settling},
		"a service that waits":  {false, 0, usualStartUp + settling},
		"slow imports":          {false, 20 * time.Second, 20*time.Second + settling},
		"imports after a call":  {true, time.Second, time.Second + settling},
		"a loop without an end": {true, time.Hour, longestTurn},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, called := time.Now(), make(chan struct{})
				if c.calls {
					close(called)
				}
				var held time.Duration
				isWorking := func() bool { return time.Since(began) <= c.works }
				holdCore(t.Context(), called, isWorking, func() { held = time.Since(began) })
				equal(t, held, c.want)
			})
		})
	}
}
