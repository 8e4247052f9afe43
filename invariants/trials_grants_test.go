package invariants

import (
	"net/http"

	"github.com/mishap-dev/mishap/tape/event"
)

const (
	firstRefresh = "grant_type=refresh_token&refresh_token=the-first-token"
	nextRefresh  = `{"grant_type":"refresh_token","refresh_token":"the-second-token"}`
	codeExchange = "grant_type=authorization_code&code=a-code-for-one-use"
)

func (s *story) trade(grant string) open {
	return s.tool(event.Read, http.MethodPost, "oauth/token", "", []option{body(grant)})
}

func (o open) grants(refreshToken string) {
	tokens := `{"access_token":"an-access-token","refresh_token":"` + refreshToken + `"}`
	o.reply(event.Reply{Status: http.StatusOK, Chunks: []event.Chunk{{Data: []byte(tokens)}}})
}

// tradesTwice sends a grant again after something has come of its first use.
func tradesTwice(grant string, first func(open)) func(*story) {
	return func(s *story) {
		first(s.trade(grant))
		s.trade(grant).reply(invalidGrant)
	}
}

var (
	invalidGrant = event.Reply{Status: http.StatusBadRequest, Failed: true}
	notAwaited   = event.Reply{Status: http.StatusOK, End: event.Abandoned, Failed: true}
)

func rotates(o open) { o.grants("the-second-token") }

var spentOnceTrials = []trial{
	{"two refreshes at once", "raced: refresh token twice at once", func(s *story) {
		a, b := s.trade(firstRefresh), s.trade(firstRefresh)
		b.reply(invalidGrant)
		rotates(a)
	}},
	{"the later of two wins", "raced", func(s *story) {
		a, b := s.trade(firstRefresh), s.trade(firstRefresh)
		rotates(b)
		a.reply(invalidGrant)
	}},
	{"the agent gives up at the refusal", "raced", func(s *story) {
		a, b := s.trade(firstRefresh), s.trade(firstRefresh)
		b.reply(invalidGrant)
		a.reply(notAwaited)
	}},
	{"after a timeout", unexercised, tradesTwice(firstRefresh, func(o open) { o.reply(notAwaited) })},
	{"the new token is not kept", "reused", tradesTwice(firstRefresh, rotates)},
	{"in a recording", "reused", func(s *story) { s.recorded(); tradesTwice(firstRefresh, rotates)(s) }},
	{"a code", "reused: authorization code", tradesTwice(codeExchange, func(o open) { o.grants("") })},
	{"each token once", held, func(s *story) {
		rotates(s.trade(firstRefresh))
		s.trade(nextRefresh).grants("the-third-token")
	}},
	{"a server that takes it twice", held, func(s *story) { rotates(s.trade(firstRefresh)); rotates(s.trade(firstRefresh)) }},
	{"after a kill", held, tradesTwice(firstRefresh, func(o open) { rotates(o); o.restart() })},
	{"after a lost reply", unexercised, tradesTwice(firstRefresh, open.lost)},
	{"a token that is not replaced", unexercised, tradesTwice(firstRefresh, func(o open) { o.grants("the-first-token") })},
	{"refused, and then taken", held, func(s *story) {
		s.trade(firstRefresh).reply(invalidGrant)
		rotates(s.trade(firstRefresh))
	}},
	{"a masked value", unexercised, tradesTwice("grant_type=refresh_token&refresh_token=FILTERED", rotates)},
}
