package tape

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	placeholderPrefix = "mishap-redacted-"
	placeholderLength = len(placeholderPrefix) + 12
	// heldPrefix begins the placeholder of a value that the agent holds, as
	// opposed to one that a service told it. Matching overlooks which one it is.
	heldPrefix = placeholderPrefix + "ace"
)

// Placeholder returns what stands for a variable's value. It is made from the
// name alone, so no guess at the value can be tested against it. It needs no
// escaping in a header, a URL or JSON.
func Placeholder(variable string) string { return newPlaceholder(heldPrefix, "variable "+variable) }

func newPlaceholder(prefix, label string) string {
	sum := sha256.Sum256([]byte(label))
	return (prefix + hex.EncodeToString(sum[:6]))[:placeholderLength]
}

// version1Placeholder is the hash of the value that format version 1 used. It
// is only ever looked up on a recording that already has it.
func version1Placeholder(value string) string {
	return newPlaceholder(placeholderPrefix, placeholderPrefix+value)
}

// IsPlaceholder reports whether s is exactly one placeholder.
func IsPlaceholder(s string) bool {
	digest, ok := strings.CutPrefix(s, placeholderPrefix)
	return ok && len(s) == placeholderLength && span(digest, isHex) == len(digest)
}

// leadingPlaceholder returns the placeholder that a text begins with, or "".
func leadingPlaceholder(text string) string {
	if start := text[:min(len(text), placeholderLength)]; IsPlaceholder(start) {
		return start
	}
	return ""
}

// withoutPlaceholders blanks them out, so that nothing is found inside one.
func withoutPlaceholders(text string) string {
	if !strings.Contains(text, placeholderPrefix) {
		return text
	}
	blanked := []byte(text)
	for at := 0; strings.Contains(text[at:], placeholderPrefix); at++ {
		at += strings.Index(text[at:], placeholderPrefix)
		blank(blanked[at : at+len(leadingPlaceholder(text[at:]))])
	}
	return view(blanked)
}
