package invariants

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// keyName matches what services call an idempotency key: X-Request-Id, dedupeKey, operationId.
var keyName = regexp.MustCompile(
	`(?i)idempoten|dedup|repeatab|nonce$|(request|operation|mutation|transaction|txn|unique|client)[-_]?(key|token)$|` +
		`(request|operation|mutation|transaction|txn|unique)[-_]?id$`)

// suggestKey names the setting that would make one write of two, if they share
// a header or field that looks like a key. One that differs would not help.
func (o *once) suggestKey(first, again *event.Request) string {
	const format = "\nIf the service takes %s as the key, say so. In mishap.yaml, under tools: {name: %q, %s: %[1]s}"
	if rule := o.Rule(again); rule.KeyHeader != "" || rule.KeyField != "" || rule.IgnoresKey {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(again.Header)) {
		if keyName.MatchString(name) && slices.Equal(first.Header[name], again.Header[name]) {
			return fmt.Sprintf(format, name, again.Name, "key_header")
		}
	}
	earlier, later := keyFields(first), keyFields(again)
	for _, path := range slices.Sorted(maps.Keys(later)) {
		if earlier[path] == later[path] {
			return fmt.Sprintf(format, path, again.Name, "key_field")
		}
	}
	return ""
}

// suggestClass is for a PATCH, which may add to a field or only set it. The request does not show which.
func suggestClass(r *event.Request) string {
	if r.Method != http.MethodPatch {
		return ""
	}
	return fmt.Sprintf("\nIf it only sets fields, so that a repeat changes nothing, say so. "+
		"In mishap.yaml, under tools: {name: %q, class: idempotent}", r.Name)
}

// keyFields gives the values of a body's fields that look like keys, by dotted path.
func keyFields(r *event.Request) map[string]string {
	found := map[string]string{}
	for _, v := range match.SentValues(r) {
		if path, inBody := strings.CutPrefix(v.Place, "body."); inBody && v.Text != "" && keyName.MatchString(path) {
			found[path] = v.Text
		}
	}
	return found
}
