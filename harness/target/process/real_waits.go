package process

import (
	"context"
	"sync"
	"time"
)

// An obstacle is why a Python agent's time stays real. It completes a sentence for the user.
type obstacle string

const (
	passing    obstacle = "" // the agent is at work, or starting, or has been sent a signal
	nativeWait obstacle = "a thread waited in native code, whose timers mishap cannot see. " +
		"trio, gevent and gRPC do that"
	anotherProcess obstacle = "it ran another process, whose clock would not follow a jump"
	anotherSocket  obstacle = "it had a connection or a descriptor open that mishap does not answer"
	aListener      obstacle = "it listened on a port that mishap sends no requests to"
	aDatabase      obstacle = "its database has a clock of its own"
)

// worthANote is for how many seconds on end an obstacle must hold time up.
// On a busy machine, a thread that waits for mishap itself can pass for one now and then.
const worthANote = 3

// A hindrance is what became of a second's questions.
type hindrance struct {
	asked, skipped bool
	obstacle       obstacle
}

// realWaits collects the obstacles of all runs.
type realWaits struct{ met sync.Map }

func (w *realWaits) notes() (notes []string) {
	for why := range w.met.Range {
		notes = append(notes, "Some of the Python agent's waiting was not skipped, because "+string(why.(obstacle))+".")
	}
	return notes
}

// explainRealTime notes what keeps a start's time from being skipped.
func (all *pythons) explainRealTime(running context.Context) {
	seconds := map[obstacle]int{}
	for {
		select {
		case <-running.Done():
			return
		case <-time.After(time.Second):
		}
		all.mu.Lock()
		last, present := all.lately, len(all.members) > 0
		all.lately = hindrance{}
		all.mu.Unlock()
		if parked, _ := all.Link.Parked(); present && !last.asked && parked > 0 && all.signalled.Load() == nil {
			last.obstacle = nativeWait // no thread waits where the shim could ask
		}
		if last.skipped || last.obstacle == passing || all.isWorking() {
			clear(seconds)
			continue
		}
		if seconds[last.obstacle]++; seconds[last.obstacle] == worthANote {
			all.realWaits.met.Store(last.obstacle, true)
		}
	}
}
