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
