// Package oauth reads the requests to an OAuth token endpoint (RFC 6749), and its replies.
package oauth

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// The fields of a reply that hold tokens. The second also names a grant type, and its field in a request.
const (
	AccessToken  = "access_token"
	RefreshToken = "refresh_token"
)

// AsksForToken knows a token request by its path and its grant type.
func AsksForToken(r *event.Request) bool {
	_, path, _ := scan.SplitURL(r.URL)
	if r.Wire != "" || !strings.Contains(path, "token") && !strings.Contains(path, "oauth") {
		return false
	}
	body := scan.View(r.Body)
	return strings.HasPrefix(body, "grant_type=") || strings.Contains(body, "&grant_type=") ||
		gjson.Get(body, "grant_type").Exists() || strings.HasSuffix(path, "/oauth/token") ||
		strings.HasSuffix(path, "/oauth2/token")
}

// A Grant is what a request trades for tokens.
type Grant struct {
	// Kind is "refresh token", "authorization code" or "device code".
	Kind, Value string
}

const refreshKind = "refresh token"

// grantFields has the grant types whose value may be good for only one use.
var grantFields = map[string]struct{ field, kind string }{
	RefreshToken:         {RefreshToken, refreshKind},
	"authorization_code": {"code", "authorization code"},
	"urn:ietf:params:oauth:grant-type:device_code": {"device_code", "device code"},
}

// GrantOf returns a request's grant. A client's own credentials are none, as they can be used for ever.
func GrantOf(r *event.Request) (Grant, bool) {
	if !AsksForToken(r) {
		return Grant{}, false
	}
	field := func(name string) string { return gjson.GetBytes(r.Body, name).Str }
	if !gjson.ValidBytes(r.Body) {
		form, _ := url.ParseQuery(string(r.Body)) // what does parse will do
		field = form.Get
	}
	known := grantFields[field("grant_type")]
	grant := Grant{known.kind, field(known.field)}
	// A recorder may have put one word, such as FILTERED, in the place of every value.
	const shortest = 12
	return grant, known.kind != "" && len(grant.Value) >= shortest
}

// Refreshes reports whether the grant is a refresh token.
func (g Grant) Refreshes() bool { return g.Kind == refreshKind }

// SpentFor reports whether the grant is used up by getting these tokens. A code always is, and
// a refresh token if another takes its place: the client must then discard it (RFC 6749, section 6).
func (g Grant) SpentFor(issued Tokens) bool {
	return !g.Refreshes() || issued.Refresh != "" && issued.Refresh != g.Value
}

// Tokens are what a reply issues.
type Tokens struct{ Access, Refresh string }

// IssuedBy returns the tokens in a reply, if it is a success that has any.
func IssuedBy(reply *event.Reply) (Tokens, bool) {
	if reply.Status/100 != 2 {
		return Tokens{}, false
	}
	body := reply.Body()
	issued := Tokens{gjson.GetBytes(body, AccessToken).Str, gjson.GetBytes(body, RefreshToken).Str}
	return issued, issued.Access != ""
}
