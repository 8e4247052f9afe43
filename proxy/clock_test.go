package proxy

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASleeperFollowsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, began := newClock(), time.Now()
		woke := make(chan bool)
		go func() { woke <- clock.Sleep(t.Context(), time.Minute) }()
		synctest.Wait()
		clock.Skip(40 * time.Second)
		if outlook := clock.Outlook(); outlook != (Outlook{Next: 20 * time.Second, Sleeps: true}) {
			t.Errorf("the outlook is %+v", outlook)
		}
		clock.SetRate(10)
		if !<-woke || time.Since(began) != 2*time.Second || clock.Now() != time.Minute {
			t.Errorf("woke after %v, at %v", time.Since(began), clock.Now())
		}
	})
}

// A Retry-After date from a clock that lags would already be past for the agent.
func TestTheDateGoesOnThroughAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := newClock()
		resume := clock.Pause()
		<-time.After(time.Minute)
		resume()
		if clock.Now() != 0 || !clock.Time().Equal(time.Now()) {
			t.Errorf("it reads %v, at %v", clock.Now(), clock.Time())
		}
	})
}
