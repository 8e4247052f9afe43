package scan

import (
	"strings"

	"github.com/tidwall/gjson"
)

// maxDepth is how deep JSON may nest before it is taken for plain text.
const maxDepth = 1000

// ByteOrderMark is what some editors put at the start of a file.
const ByteOrderMark = "\uFEFF"

// IsJSON reports whether a text is one JSON value, and not absurdly deep.
func IsJSON(text string) bool {
	// The depth comes first, as the validator recurses.
	return (len(text) <= maxDepth || Nesting(text) <= maxDepth) && gjson.Valid(text)
}

// Nesting returns the greatest depth of brackets outside strings.
func Nesting(value string) int {
	depth, deepest := 0, 0
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '"':
			i = StringEnd(value, i+1)
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

// StringEnd finds the quote that closes a JSON string whose content begins at start, or else the end of s.
func StringEnd(s string, start int) int {
	for i := start; ; i++ {
		next := strings.IndexByte(s[i:], '"')
		if next < 0 {
			return len(s)
		}
		i += next
		if SpanBack(s[start:i], IsBackslash)%2 == 0 {
			return i
		}
	}
}
