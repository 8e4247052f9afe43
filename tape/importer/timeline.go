package importer

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// longestPause is the longest gap in a cassette that is taken for a pause.
// A longer one means that it was recorded in several sittings.
const longestPause = time.Hour

// A moment is a call's request or its reply.
type moment struct {
	at    time.Duration
	call  *call
	reply bool
}

// schedule returns when each exchange began. Those of a timed recording may
// overlap, and it sorts them; the others follow one another.
func (r *recording) schedule() []time.Duration {
	starts := make([]time.Duration, len(r.exchanges))
	if r.timed {
		slices.SortStableFunc(r.exchanges, func(a, b exchange) int { return a.start.Compare(b.start) })
	}
	for i := range r.exchanges {
		x := &r.exchanges[i]
		x.duration = max(x.duration, 0)
		if x.start.IsZero() {
			x.start, _ = http.ParseTime(x.reply.header.Get("Date")) // zero if there is none
		}
		switch {
		case r.timed:
			starts[i] = x.start.Sub(r.exchanges[0].start)
		case i > 0:
			previous := &r.exchanges[i-1]
			starts[i] = starts[i-1] + previous.duration
			if gap := x.start.Sub(previous.start); gap > previous.duration && gap <= longestPause {
				starts[i] = starts[i-1] + gap
			}
		}
	}
	return starts
}

// timeline orders the requests and replies. At one instant, an earlier call's
// reply comes before a later call's request.
func timeline(calls []call) []moment {
	moments := make([]moment, 0, 2*len(calls))
	for i := range calls {
		c := &calls[i]
		moments = append(moments, moment{c.at, c, false}, moment{max(c.at, c.at+c.from.duration), c, true})
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	return moments
}
