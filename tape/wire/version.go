package wire

import (
	"strconv"
	"strings"
)

// isAtLeast compares the first version in a model's name: "3.6-flash", "opus-4-6@20260205", "sonnet-4-20250514".
// A name without one is taken for the oldest.
func isAtLeast(name string, major, minor int) bool {
	var version []int
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return strings.ContainsRune("-.@:", c) }) {
		if n, err := strconv.Atoi(word); err == nil && len(word) <= 2 { // a longer one is a date
			version = append(version, n)
		} else if version != nil {
			break
		}
	}
	version = append(version, 0, 0)
	return version[0] > major || version[0] == major && version[1] >= minor
}
