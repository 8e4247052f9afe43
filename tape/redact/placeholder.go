package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// heldPrefix begins the placeholder of a value that the agent holds, as
// opposed to one that a service told it. Matching overlooks which one it is.
const heldPrefix = event.PlaceholderPrefix + "ace"

// Placeholder returns what stands for a variable's value. It is made from the
// name alone, so no guess at the value can be tested against it. It needs no
// escaping in a header, a URL or JSON.
func Placeholder(variable string) string { return newPlaceholder(heldPrefix, "variable "+variable) }

func newPlaceholder(prefix, label string) string {
	sum := sha256.Sum256([]byte(label))
	return (prefix + hex.EncodeToString(sum[:6]))[:event.PlaceholderLength]
}

// version1Placeholder is the hash of the value that format version 1 used. It
// is only ever looked up on a recording that already has it.
func version1Placeholder(value string) string {
	return newPlaceholder(event.PlaceholderPrefix, event.PlaceholderPrefix+value)
}

// leadingPlaceholder returns the placeholder that a text begins with, or "".
func leadingPlaceholder(text string) string {
	if start := text[:min(len(text), event.PlaceholderLength)]; event.IsPlaceholder(start) {
		return start
	}
	return ""
}

// withoutPlaceholders blanks them out, so that nothing is found inside one.
func withoutPlaceholders(text string) string {
	if !strings.Contains(text, event.PlaceholderPrefix) {
		return text
	}
	blanked := []byte(text)
	for at := 0; strings.Contains(text[at:], event.PlaceholderPrefix); at++ {
		at += strings.Index(text[at:], event.PlaceholderPrefix)
		blank(blanked[at : at+len(leadingPlaceholder(text[at:]))])
	}
	return scan.View(blanked)
}

func blank(b []byte) {
	for i := range b {
		b[i] = '\n'
	}
}

// HeldPlaceholder returns the placeholder that a text begins with, if it stands for a value that the agent holds.
func HeldPlaceholder(text string) string {
	if !strings.HasPrefix(text, heldPrefix) {
		return ""
	}
	return leadingPlaceholder(text)
}
