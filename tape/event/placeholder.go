package event

import "strings"

// A placeholder stands for a redacted value. It is this prefix, and hexadecimal digits up to this length.
const (
	PlaceholderPrefix = "mishap-redacted-"
	PlaceholderLength = len(PlaceholderPrefix) + 12
)

// IsPlaceholder reports whether s is exactly one placeholder.
func IsPlaceholder(s string) bool {
	digest, ok := strings.CutPrefix(s, PlaceholderPrefix)
	return ok && len(s) == PlaceholderLength && strings.Trim(digest, "0123456789abcdefABCDEF") == ""
}
