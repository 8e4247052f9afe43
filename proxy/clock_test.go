package proxy

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASleeperFollowsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, began := NewClock(), time.Now()
		woke := make(chan bool)
		go func() { woke <- clock.Sleep(t.Context(), time.Minute) }()
		synctest.Wait()
		clock.Skip(40 * time.Second)
		if next, ok := clock.Next(); !ok || next != 20*time.Second {
			t.Errorf("Next is %v, %v", next, ok)
		}
		clock.SetRate(10)
		if !<-woke || time.Since(began) != 2*time.Second || clock.Now() != time.Minute {
			t.Errorf("woke after %v, at %v", time.Since(began), clock.Now())
		}
	})
}
