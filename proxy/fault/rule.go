package fault

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Rule places one fault: the vocabulary of scenarios, drills and the proxy's API.
type Rule struct {
	Fault string `json:"fault"`

	// A place must match each of these that is set.
	On       Role   `json:"on,omitzero"`
	Step     string `json:"step,omitzero"`
	Tool     string `json:"tool,omitzero"`
	Resource string `json:"resource,omitzero"`
	Tenant   string `json:"tenant,omitzero"`
	// OneProvider keeps the fault to the provider that it first hits, so that a fallback can work.
	OneProvider bool `json:"one_provider,omitzero"`
	// OneModel and OneStep keep it to the model, or to the step, that it first hits.
	OneModel bool `json:"one_model,omitzero"`
	OneStep  bool `json:"one_step,omitzero"`

	// Then makes the rule blind until the one before it has fired.
	Then bool `json:"then,omitzero"`
	// Nth is the first match to be hit, counted from 1.
	Nth int `json:"nth,omitzero"`
	// Every hits one match in so many.
	Every int `json:"every,omitzero"`
	// Times and For bound the firings, in number and from the first one. With
	// neither, a fault fires once, or for good if it is a lasting one.
	Times Times         `json:"times,omitzero"`
	For   time.Duration `json:"for,omitzero"`

	Params
}

// Scope is the same for all places that a rule may go on to, once it has hit one. It is empty if that is anywhere.
func (r *Rule) Scope(place Place) string {
	switch {
	case r.OneStep:
		return place.Step()
	case r.OneModel && place.Request != nil:
		// Two deployments at one gateway may differ in nothing but their paths.
		address, _, _ := strings.Cut(place.Request.URL, "?")
		return address + " " + place.Request.Name
	case r.OneProvider:
		return place.Provider()
	}
	return ""
}

// Times is a number of firings, or [Forever].
type Times int

// Forever lasts until healing.
const Forever Times = -1

// MarshalJSON writes a number or "forever".
func (t Times) MarshalJSON() ([]byte, error) {
	if t == Forever {
		return []byte(`"forever"`), nil
	}
	return strconv.AppendInt(nil, int64(t), 10), nil
}

// A Placed is a rule with its fault looked up and its defaults filled in.
type Placed struct {
	Rule
	Kind *Fault
	// InPhase means that it ends with a phase of a drill.
	InPhase bool
}

// Place fills in the rule's defaults for this fault.
func (f *Fault) Place(rule Rule) Placed {
	d := f.Defaults
	if len(f.Hows) > 0 {
		d.How = f.Hows[0]
	}
	rule.Params = Params{
		How: cmp.Or(rule.How, d.How), When: cmp.Or(rule.When, d.When), Status: cmp.Or(rule.Status, d.Status),
		Wait: cmp.Or(rule.Wait, d.Wait), Delay: cmp.Or(rule.Delay, d.Delay),
		Size: cmp.Or(rule.Size, d.Size), Text: cmp.Or(rule.Text, d.Text),
	}
	rule.Nth, rule.Every = max(rule.Nth, 1), max(rule.Every, 1)
	if rule.Times == 0 {
		rule.Times = 1
		if rule.For > 0 || rule.Every > 1 || f.Span >= Lasting {
			rule.Times = Forever
		}
	}
	return Placed{Rule: rule, Kind: f}
}

// PassesOver reports whether the place is a side call, and the rule is for the model at large. Such
// a rule begins in the main conversation, which it would never reach behind a guardrail.
func (p *Placed) PassesOver(place Place) bool {
	if place.Request == nil || place.Request.Aside != event.Side {
		return false
	}
	return p.Step == "" && p.Tool == "" && p.Resource == "" && p.Nth == 1 && cmp.Or(p.On, p.Kind.On[0]) == OnModel
}

// Matches reports whether the fault can hit the place, counting and tenants aside.
func (p *Placed) Matches(place Place) bool {
	if p.Step != "" && p.Step != place.Step() || p.On != "" && !place.Plays(p.On) {
		return false
	}
	if !slices.ContainsFunc(p.Kind.On, place.Plays) {
		return false
	}
	if p.Kind.Layer == Caller && (place.Asked == nil || p.Kind.Unfair(place) != "") {
		return false
	}
	if point := place.Point; point != nil {
		if point.Site == event.LiveTraffic && !p.hitsLiveServices() || point.Made && !point.After ||
			p.Kind.FitsPoint != nil && !p.Kind.FitsPoint(point) {
			return false
		}
		return p.Tool == "" && p.Resource == "" && (point.Site == event.Named || point.After == (p.When == After))
	}
	request := place.Request
	if p.Tool != "" && p.Tool != request.Name && p.Tool != request.Route() ||
		p.Resource != "" && p.Resource != request.Resource {
		return false
	}
	return !slices.Contains(request.Forbids, p.Kind.Slip) && (p.Kind.Fits == nil || p.Kind.Fits(request, p.Params))
}

// hitsLiveServices reports whether the rule names such a service, or is for the store and comes to an end.
// The service may be a broker, and a worker is right to wait for that as long as it takes.
func (p *Placed) hitsLiveServices() bool {
	ends := p.Times != Forever || p.For > 0 || p.InPhase
	return p.Step != "" || cmp.Or(p.On, p.Kind.On[0]) == OnStore && ends
}
