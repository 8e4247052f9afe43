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

func TestAGoroutineHoldsTheClockExceptWhileItRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, early := newClock(), make(chan struct{})
		clock.Hold()
		go clock.Rest(t.Context(), time.Minute, early)
		synctest.Wait()
		if got := clock.Outlook(); got != (Outlook{Next: time.Minute, Sleeps: true, Announced: true, Resting: 1}) {
			t.Errorf("while it rests: %+v", got)
		}
		close(early)
		if got := clock.Outlook(); got.Working == 0 && got.Next > 0 {
			t.Errorf("time could skip before it has woken: %+v", got)
		}
		synctest.Wait()
		if got := clock.Outlook(); got != (Outlook{Working: 1}) {
			t.Errorf("once it has woken: %+v", got)
		}
	})
}
