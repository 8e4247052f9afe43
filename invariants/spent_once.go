package invariants

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/oauth"
)

// maxGrantUses bounds what is kept of a start that renews its token all day.
const maxGrantUses = 64

// spentOnce follows OAuth's authorization codes, device codes, and the refresh tokens that a server replaces.
// It takes the server's word that a value is good for one use: one call got tokens for it, and another was refused.
//
// It does not count a use after a restart, nor beside one that failed or that a fault hit:
// no client can know whether the server took that one.
var spentOnce = Invariant{
	Name:    "spent-once",
	Promise: "a single-use value, such as a refresh token, is spent once",
	Needs:   "a refresh token that the server replaces, or an authorization code",
	Routine: true,
	New:     func(r *Run) Checker { return &grants{Run: r} },
}

type grants struct {
	*Run
	uses map[int][]grantUse // by start, as they ended
}

// A grantUse is a call that sent a grant, and that the server took or refused.
type grantUse struct {
	*Call
	oauth.Grant
	spent bool
	// dropped means that the server said yes, and the agent did not wait for the tokens.
	dropped bool
}

func (g *grants) Observe(e *event.Event) {
	if e.Kind == event.KindExit {
		delete(g.uses, e.Start)
	}
	if e.Kind != event.KindReply {
		return
	}
	use, ok := useOfGrant(g.Current.Call)
	if !ok {
		return
	}
	if use.spent {
		g.Exercise()
	}
	earlier := g.uses[use.Start]
	for _, other := range earlier {
		switch {
		case other.Value != use.Value:
			continue
		case other.spent && use.refused():
			g.blame(other, use)
		case other.refused() && !use.refused() && other.ReplyN > use.N:
			g.blame(use, other)
		}
	}
	if g.uses == nil {
		g.uses = map[int][]grantUse{}
	}
	g.uses[use.Start] = append(earlier[max(len(earlier)-maxGrantUses, 0):], use)
}

func useOfGrant(c *Call) (grantUse, bool) {
	grant, granted := oauth.GrantOf(c.Request)
	if !granted || c.Fault != 0 {
		return grantUse{}, false
	}
	tokens, issued := oauth.IssuedBy(c.Reply)
	spent := issued && !c.Failed() && grant.SpentFor(tokens)
	refused := c.Reply.Status == http.StatusBadRequest || c.Reply.Status == http.StatusUnauthorized
	dropped := c.Reply.Status == http.StatusOK && c.Reply.End == event.Abandoned
	return grantUse{c, grant, spent, dropped}, spent || dropped || refused
}

func (u grantUse) refused() bool { return !u.spent && !u.dropped }

func (g *grants) blame(spender, refused grantUse) {
	const stakes = " A server may revoke the whole grant when a spent value comes back."
	v := Violation{
		Code: event.CodeGrantReused, Cause: "reused",
		Message: fmt.Sprintf("%s got the same %s again, after it had given tokens for it", refused.Label(), refused.Kind),
		Fix:     "Keep the new refresh token of each reply, and read the latest one just before each refresh." + stakes,
		Events:  []int{spender.N, spender.ReplyN, refused.ReplyN},
	}
	if spender.ReplyN > refused.N {
		v.Code, v.Cause = event.CodeGrantRaced, "raced"
		v.Message = fmt.Sprintf("%s got the same %s twice at once, and it is good for one use", refused.Label(), refused.Kind)
		v.Fix = "Let one caller refresh, and have the others wait for its result." + stakes
	}
	g.Blame(refused.Call, v)
}
