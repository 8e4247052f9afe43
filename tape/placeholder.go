package tape

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	placeholderPrefix = "mishap-redacted-"
	placeholderLength = len(placeholderPrefix) + 12
)

// Placeholder returns what stands for a value on every tape. It needs no
// escaping in a header, a URL or JSON, and a placeholder stands for itself.
func Placeholder(value string) string {
	if IsPlaceholder(value) {
		return value
	}
	sum := sha256.Sum256([]byte(placeholderPrefix + value))
	return placeholderPrefix + hex.EncodeToString(sum[:6])
}

// IsPlaceholder reports whether s is exactly one placeholder.
func IsPlaceholder(s string) bool {
	digest, ok := strings.CutPrefix(s, placeholderPrefix)
	return ok && len(s) == placeholderLength && span(digest, isHex) == len(digest)
}

// withoutPlaceholders blanks them out, so that nothing is found inside one.
func withoutPlaceholders(text string) string {
	if !strings.Contains(text, placeholderPrefix) {
		return text
	}
	blanked := []byte(text)
	for at := 0; strings.Contains(text[at:], placeholderPrefix); at++ {
		at += strings.Index(text[at:], placeholderPrefix)
		if end := min(at+placeholderLength, len(text)); IsPlaceholder(text[at:end]) {
			blank(blanked[at:end])
		}
	}
	return view(blanked)
}
