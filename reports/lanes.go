package reports

import "github.com/mishap-dev/mishap/tape/event"

// The lanes of a timeline, beside one for each tool. web/timeline.js puts them in order.
const (
	callerLane  = "caller"
	processLane = "process"
	storeLane   = string(event.Store)
	reportsLane = "reports"
)

// lanes tells which lane each event of a story is drawn in.
type lanes struct {
	// elsewhere holds the steps that are not the store's. A tape omits some of those that are.
	elsewhere map[string]bool
}

func (s *story) lanes() lanes {
	l := lanes{elsewhere: map[string]bool{"": true}}
	for i := range s.events {
		switch e := &s.events[i]; {
		case e.Request != nil:
			l.elsewhere[e.Request.Step] = l.elsewhere[e.Request.Step] || e.Request.Peer != event.Store
		case e.Point != nil && e.Point.Site == event.Named:
			l.elsewhere[e.Point.Name] = true
		}
	}
	return l
}

func (l lanes) of(e *event.Event) string {
	switch {
	case e.Request != nil && e.Request.Peer == event.Tool:
		return e.Request.Name
	case e.Request != nil:
		return string(e.Request.Peer)
	case e.Job != nil, e.Delivery != nil, e.Claim != nil:
		return callerLane
	case e.Point != nil && !l.elsewhere[e.Point.Name], e.Fault != nil && e.Call == 0 && !l.elsewhere[e.Fault.Step]:
		return storeLane
	case e.Report == nil:
		return processLane
	}
	switch e.Report.Name {
	case event.Ledger, event.Checkpoint:
		return storeLane
	case event.End, event.Cancel, event.KillSwitch, event.Lease:
		return processLane
	}
	return reportsLane
}

// pairAnswers has each request of a service's caller last until its answer.
func (s *story) pairAnswers(rows []row, place map[int]int) {
	asked := map[requestKey]int{}
	for i := range s.events {
		switch e := &s.events[i]; {
		case messageOf(e) == nil:
		case e.Delivery != nil:
			asked[keyOfRequest(e)] = e.N
		case asked[keyOfRequest(e)] != 0:
			rows[place[asked[keyOfRequest(e)]]].Until = e.N
		}
	}
}
