package match

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/wire"
	"github.com/mishap-dev/mishap/tape/wire/mcp"
)

// Identical compares two tool calls as a service does that has seen their key. Unlike
// matching, it overlooks no timestamp or UUID: only the order of fields, and the envelope.
func Identical(a, b *event.Request) bool {
	switch {
	case a.Verb() != b.Verb() || a.Name != b.Name:
		return false
	case a.URL == b.URL && bytes.Equal(a.Body, b.Body):
		return true
	}
	valuesA, textA := parameters(a)
	valuesB, textB := parameters(b)
	return textA == textB && slices.Equal(valuesA, valuesB)
}

// Idempotent reports whether a second attempt at a step adds nothing to the first, whatever
// its key. An HTTP method promises that for an address, but MCP only for the same arguments.
func Idempotent(first, again *event.Request) bool {
	if again.Table != "" && again.Class == event.Idempotent {
		return sameNumbers(first, again)
	}
	return again.Class == event.Idempotent && (again.Wire != mcp.Wire || Identical(first, again))
}

// sameNumbers reports whether two writes to a row agree in their small numbers. One that sets
// a balance to 200 where the first set 150 is no repeat, but one with a later timestamp is.
func sameNumbers(a, b *event.Request) bool {
	numbers := func(r *event.Request) Values {
		return slices.DeleteFunc(SentValues(r), func(v Value) bool {
			_, err := strconv.ParseFloat(v.Text, 64)
			return err != nil || IsUpkeep(v)
		})
	}
	return slices.Equal(numbers(a), numbers(b))
}

// parameters lists a call's values in a fixed order, and returns its body if that holds none.
func parameters(r *event.Request) (values Values, text string) {
	arguments := wire.Arguments(r)
	if !isJSON(arguments) && !r.IsForm() {
		if text = arguments; strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
			boundary, _, _ := strings.Cut(text, "\r\n")
			text = strings.ReplaceAll(text, boundary, "")
		}
		bodiless := *r
		bodiless.Body = nil
		r = &bodiless
	}
	isRPC := gjson.Get(arguments, "jsonrpc").Exists()
	values = slices.DeleteFunc(SentValues(r), func(v Value) bool {
		isCredential := event.IsPlaceholder(v.Text) && redact.MayHoldToken(v.Field) ||
			scan.HasSuffix(v.Place, []string{".X-Amz-Date", ".X-Amz-Signature"})
		return isCredential || isRPC && v.Place == "body.id"
	})
	slices.SortStableFunc(values, func(v, w Value) int { return strings.Compare(v.Place, w.Place) })
	return values, text
}
