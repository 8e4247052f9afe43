package proxy

import (
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// guess says what a real service presumably did. Where there is a plan, the
// effect is tied to its step, and the service is trusted to honour its keys.
func (p *Proxy) guess(call *upstream.Call, reply *event.Reply) event.Outcome {
	outcome, request := classify.Guess(call.Request, reply), call.Request
	if request.Step == "" || outcome.Effect == "" {
		return outcome
	}
	rule := p.rules.Tool(request)
	if outcome.Intent = request.Step; rule != nil && rule.Undoes != "" {
		outcome.Intent = rule.Undoes
	}
	repeatable := request.Class == event.Idempotent || rule.Key(request) != ""
	if outcome.Effect != event.Applied || !repeatable {
		return outcome
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	identity := [2]string{request.Step, request.Key}
	if first := p.landed[identity]; first != nil && (rule.Key(request) != "" || match.Idempotent(first, request)) {
		outcome.Effect = event.Deduplicated
	}
	if p.landed == nil {
		p.landed = map[[2]string]*event.Request{}
	}
	p.landed[identity] = request
	return outcome
}
