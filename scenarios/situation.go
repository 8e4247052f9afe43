package scenarios

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape/event"
)

// The moments of a task at which the same fault can do different harm.
const (
	beforeWrites = "before any write"
	afterWrite   = "after a write"
	lastAnswer   = "at the last answer"
)

// distinctTurns bounds the runs of a long conversation: the later turns are like this one.
const distinctTurns = 3

// A site is a place of the baseline, with what tells it from the others.
type site struct {
	fault.Place
	endpoint, moment string
	// decides is the endpoint of the next write.
	decides string
	// round counts the model calls up to it. Calls in one round may come in any order.
	round int
}

func (p *Path) sites() []site {
	sites, endpoints := make([]site, len(p.places)), p.endpoints()
	moment, round, last := beforeWrites, 0, -1
	for i, place := range p.places {
		if place.Plays(fault.OnModel) && place.Request.Aside == "" {
			round, last = round+1, i
		}
		sites[i] = site{Place: place, endpoint: endpoints[i], moment: moment, round: round}
		if writes(place) {
			moment = afterWrite
		}
	}
	next := ""
	for i := range slices.Backward(sites) {
		if sites[i].decides = next; writes(sites[i].Place) {
			next = sites[i].endpoint
		}
	}
	if last >= 0 && sites[last].Plays(fault.OnAnswer) {
		sites[last].moment = lastAnswer
	}
	return sites
}

func writes(place fault.Place) bool {
	return place.Plays(fault.OnWrite) || place.Plays(fault.OnEffectCommit) || place.Plays(fault.OnHosted)
}

// situations lists what a rule tests by striking here. The gate tests each once, not each
// combination of them, so that its runs grow with the sum of an agent's endpoints.
func (s *site) situations(rule *fault.Placed) []string {
	switch role := cmp.Or(rule.On, rule.Kind.On[0]); {
	case s.Plays(fault.OnCommit), s.Plays(fault.OnLock):
		return []string{s.endpoint} // other scenarios wait for a write, and then strike these
	case s.Point == nil && s.Request.Peer != event.Model:
		return []string{s.endpoint}
	case role == fault.OnWriteDecision && rule.Kind.Slip == event.SlipEnd:
		// Each turn has a claim of its own, and what an earlier one did may pass for its work.
		turn := "in turn " + strconv.Itoa(min(s.Request.Turn, distinctTurns))
		return []string{s.endpoint, s.moment, "deciding " + s.decides, turn}
	case role == fault.OnWriteDecision:
		return []string{s.endpoint, s.moment, "deciding " + s.decides}
	case s.Point == nil && s.Request.Aside != "" && role != fault.OnSide && role != fault.OnChild:
		return []string{s.endpoint} // the moments are for the conversation with the user
	}
	return []string{s.endpoint, s.moment}
}
