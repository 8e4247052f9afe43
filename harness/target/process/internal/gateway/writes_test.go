package gateway

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestATaskWritesOneAtATimeAndAPauseWaitsForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := NewStore()
		endFirst, endOther := store.begin(t.Context(), "a"), store.begin(t.Context(), "b")
		second, paused := make(chan func(), 1), make(chan func(), 1)
		go func() { second <- store.begin(t.Context(), "a") }()
		if synctest.Wait(); len(second) > 0 {
			t.Fatal("two writes of one task overlap")
		}
		go func() { paused <- store.Pause(t.Context()) }()
		endFirst()
		(<-second)()
		if synctest.Wait(); len(paused) > 0 {
			t.Fatal("the pause began during a write")
		}
		endOther()
		resume := <-paused
		go func() { second <- store.begin(t.Context(), "a") }()
		if synctest.Wait(); len(second) > 0 {
			t.Fatal("a write began during the pause")
		}
		resume()
		<-second

		began := time.Now()
		if store.Pause(t.Context()); time.Since(began) != longestWrite {
			t.Errorf("a write that never ends held the pause for %v", time.Since(began))
		}
	})
}
