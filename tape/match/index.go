package match

import (
	"crypto/sha256"
	"sync"

	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// An Index hands out each recorded exchange once, to the request that matches
// it. It is safe for concurrent use.
type Index struct {
	matcher   *Matcher
	exchanges []event.Exchange
	// canonical is built at the first request that is not exactly a recorded one.
	canonical func() map[digest]*queue

	mu     sync.Mutex
	exact  map[exactRequest]*queue
	played []bool
}

type (
	digest       [sha256.Size]byte
	exactRequest struct{ method, url, body string }
	// A queue lists equal calls in recorded order.
	queue struct{ places []int }
)

func exactly(request *event.Request) exactRequest {
	return exactRequest{request.Verb(), request.URL, scan.View(request.Body)}
}

func (m *Matcher) digest(request *event.Request) digest {
	return sha256.Sum256([]byte(m.Canonical(request)))
}

// NewIndex indexes the exchanges, and returns pointers into them later.
func NewIndex(matcher *Matcher, exchanges []event.Exchange) *Index {
	return &Index{
		matcher:   matcher,
		exchanges: exchanges,
		canonical: sync.OnceValue(func() map[digest]*queue { return queuesBy(exchanges, matcher.digest) }),
		exact:     queuesBy(exchanges, exactly),
		played:    make([]bool, len(exchanges)),
	}
}

func queuesBy[K comparable](exchanges []event.Exchange, keyOf func(*event.Request) K) map[K]*queue {
	queues := make(map[K]*queue, len(exchanges))
	for i := range exchanges {
		key := keyOf(exchanges[i].Request)
		q := queues[key]
		if q == nil {
			q = new(queue)
			queues[key] = q
		}
		q.places = append(q.places, i)
	}
	return queues
}

// Take returns the first unplayed exchange whose request is exactly this one,
// or else the first that matches it.
func (x *Index) Take(request *event.Request) (*event.Exchange, bool) {
	place := x.take(request)
	if place < 0 {
		return nil, false
	}
	return &x.exchanges[place], true
}

func (x *Index) take(request *event.Request) (place int) {
	if place = x.pop(x.exact[exactly(request)]); place >= 0 {
		return place
	}
	return x.pop(x.canonical()[x.matcher.digest(request)])
}

// pop plays the first unplayed call of a queue, and is -1 if there is none.
func (x *Index) pop(q *queue) (place int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for q != nil && len(q.places) > 0 {
		if place, q.places = q.places[0], q.places[1:]; !x.played[place] {
			x.played[place] = true
			return place
		}
	}
	return -1
}

// Nearest returns the exchange to explain a mismatch against: an unplayed one
// to the same address if there is any, and of those the most alike. It is nil
// for an empty index.
func (x *Index) Nearest(request *event.Request) *event.Exchange {
	x.mu.Lock()
	defer x.mu.Unlock()
	var nearest *event.Exchange
	best := -1.0
	for i := range x.exchanges {
		score := likeness(x.exchanges[i].Request, request)
		if !x.played[i] {
			score += 2
		}
		if score > best {
			nearest, best = &x.exchanges[i], score
		}
	}
	return nearest
}

// likeness weighs the name, then the address; what the texts share adds at most 2.
func likeness(a, b *event.Request) float64 {
	share := func(a, b []byte) float64 {
		head, tail := scan.CommonEnds(a, b)
		return float64(head+tail+1) / float64(max(len(a), len(b))+1)
	}
	score := share([]byte(a.URL), []byte(b.URL)) + share(a.Body, b.Body)
	hostA, pathA, _ := scan.SplitURL(a.URL)
	hostB, pathB, _ := scan.SplitURL(b.URL)
	if a.Method == b.Method && hostA == hostB &&
		(pathA == pathB || classify.RouteName("", pathA) == classify.RouteName("", pathB)) {
		score += 4
	}
	if a.Name == b.Name {
		score += 4
	}
	return score
}

// Unplayed returns the exchanges that nothing took, in recorded order. It
// leaves out telemetry and background streams, which come and go with timing.
func (x *Index) Unplayed() []*event.Exchange {
	x.mu.Lock()
	defer x.mu.Unlock()
	var unplayed []*event.Exchange
	for i := range x.exchanges {
		if !x.played[i] && !isBackground(x.exchanges[i]) {
			unplayed = append(unplayed, &x.exchanges[i])
		}
	}
	return unplayed
}

func isBackground(x event.Exchange) bool {
	// A recording does not yet say which of its writes to a table are bookkeeping.
	return !x.Request.Peer.InPlan() || x.Request.Class == event.Listen || x.Request.Table != ""
}
