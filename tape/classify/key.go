package classify

import (
	"cmp"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
)

// findKey returns a request's idempotency key, and whether its API ignores a key in that place.
// InOperation is one that was found in a GraphQL document.
func findKey(r *event.Request, api *apis.API, inOperation string) (key string, ignored bool) {
	anywhere := apis.Default()
	if api != anywhere {
		if key = (keyNames{api: api}).find(r); key != "" {
			return key, false
		}
	}
	key = cmp.Or(keyNames{api: anywhere, loosely: true}.find(r), inOperation)
	return key, key != "" && !api.AnyKey
}

// keyNames are those under which an API takes a key and, loosely, any with "idempotency" in it.
type keyNames struct {
	api     *apis.API
	loosely bool
}

// How surely a name is a key's. The lowest rank wins.
const (
	listed = iota
	namedSo
	noKey
)

// aboutKeys are the endings of names that say something about a key, and hold none.
var aboutKeys = []string{
	"ttl", "expiry", "expiration", "expires", "expiresat", "window", "timeout", "seconds", "mode", "scope", "policy",
	"strategy", "replayed", "status", "enabled", "required", "version",
}

func (k keyNames) rank(name string, list []string) int {
	isName := func(known string) bool { return len(known) == len(name) && strings.EqualFold(known, name) }
	if slices.ContainsFunc(list, isName) {
		return listed
	}
	if !k.loosely || len(name) < len("idempotent") {
		return noKey
	}
	var buffer [64]byte
	if folded := scan.View(scan.Fold(buffer[:0], name)); strings.Contains(folded, "idempoten") &&
		!scan.HasSuffix(folded, aboutKeys) {
		return namedSo
	}
	return noKey
}

func (k keyNames) find(r *event.Request) string {
	if key := k.inHeader(r.Header); key != "" {
		return key
	}
	// In a read, a parameter of that name asks about a key.
	if _, _, query := scan.SplitURL(r.URL); r.Class != event.Read && k.mayBeIn(query) {
		if key := k.inPairs(query); key != "" {
			return key
		}
	}
	if !k.mayBeIn(scan.View(r.Body)) {
		return ""
	}
	switch arguments := wire.Arguments(r); {
	case gjson.Parse(arguments).Type == gjson.JSON:
		return strings.Clone(k.inJSON(arguments))
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/"):
		return k.inParts(r.Header.Get("Content-Type"), arguments)
	default:
		return k.inPairs(arguments)
	}
}

// mayBeIn spares most bodies a closer look.
func (k keyNames) mayBeIn(text string) bool {
	if !k.loosely {
		return text != "" && len(k.api.KeyFields) > 0
	}
	return slices.ContainsFunc(keyFragments, func(fragment string) bool { return strings.Contains(text, fragment) })
}

// keyFragments has a part of each name that is a key on any host.
var keyFragments = []string{"mpoten", "MPOTEN", "Token", "que_token", "DeduplicationId"}

// A candidate is the best key so far. The name breaks a tie, as a map has no order.
type candidate struct {
	rank        int
	name, value string
}

func (c *candidate) offer(rank int, name, value string) {
	if rank == noKey || value == "" || value == "true" || value == "false" {
		return
	}
	switch order := cmp.Or(cmp.Compare(rank, c.rank), strings.Compare(name, c.name)); {
	case c.value == "" || order < 0:
		*c = candidate{rank, name, value}
	case order == 0:
		c.value += "," + value // a batch, with a key for each item
	}
}

func (k keyNames) inHeader(header http.Header) string {
	var best candidate
	for name, values := range header {
		if len(values) > 0 {
			best.offer(k.rank(name, k.api.KeyHeaders), name, values[0])
		}
	}
	return best.value
}

func (k keyNames) inPairs(pairs string) string {
	var best candidate
	for pair := range strings.SplitSeq(pairs, "&") {
		values, _ := url.ParseQuery(pair) // what does not parse holds no key
		for name := range values {
			last := name[strings.LastIndexByte(name, '.')+1:] // as in Entry.1.MessageDeduplicationId
			best.offer(k.rank(last, k.api.KeyFields), last, values.Get(name))
		}
	}
	return strings.Clone(best.value)
}

func (k keyNames) inParts(contentType, body string) string {
	const longestKey = 1024
	var best candidate
	_, parameters, _ := mime.ParseMediaType(contentType) // with no boundary there are no parts
	parts := multipart.NewReader(strings.NewReader(body), parameters["boundary"])
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		value, _ := io.ReadAll(io.LimitReader(part, longestKey))
		best.offer(k.rank(part.FormName(), k.api.KeyFields), part.FormName(), string(value))
	}
	return best.value
}

// inJSON takes the key that is nearest to the top. A known API has it at the very top, or in each item of a batch.
func (k keyNames) inJSON(text string) string {
	const maxDepth = 6
	type node struct {
		name  string
		value gjson.Result
	}
	level := []node{{value: gjson.Parse(text)}}
	for range maxDepth {
		var best candidate
		var next []node
		for _, parent := range level {
			for key, value := range parent.value.ForEach {
				name := key.Str
				if name == "key" {
					name = parent.name + name // as in {"idempotency": {"key": ...}}
				}
				if value.Type != gjson.JSON {
					best.offer(k.rank(name, k.api.KeyFields), name, value.String())
				} else if k.loosely || value.IsArray() || parent.value.IsArray() {
					next = append(next, node{name, value})
				}
			}
		}
		if level = next; best.value != "" {
			return best.value
		}
	}
	return ""
}
