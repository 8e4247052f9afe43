// Package scan holds the byte-level helpers that the format, redaction and matching share.
package scan

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// View reads bytes as a string without copying them. Bodies are never changed
// once they are in an event, which is what makes this sound.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// IsDigit knows 0 to 9.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLetter knows the letters of ASCII.
func IsLetter(c byte) bool { return c|0x20-'a' < 26 }

// IsAlnum knows letters and digits.
func IsAlnum(c byte) bool { return alnum[c] }

// IsHex knows hexadecimal digits.
func IsHex(c byte) bool { return IsDigit(c) || c|0x20-'a' < 6 }

// IsWord knows the bytes of a name or an id.
func IsWord(c byte) bool { return alnum[c] || c == '_' || c == '-' }

// IsDotted is [IsWord] with the dot.
func IsDotted(c byte) bool { return IsWord(c) || c == '.' }

var alnum = func() (table [256]bool) {
	for c := range table {
		table[c] = IsDigit(byte(c)) || IsLetter(byte(c))
	}
	return table
}()

// Span counts the bytes at the start of s that belong to a class.
func Span(s string, class func(byte) bool) int {
	n := 0
	for n < len(s) && class(s[n]) {
		n++
	}
	return n
}

// SpanBack counts the bytes at the end of s that belong to a class.
func SpanBack(s string, class func(byte) bool) int {
	n := len(s)
	for n > 0 && class(s[n-1]) {
		n--
	}
	return len(s) - n
}

// ByteAt is 0 outside s.
func ByteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// IsBackslash knows the byte that begins a JSON escape.
func IsBackslash(c byte) bool { return c == '\\' }

// IsQuoting knows what may stand between a separator and its value.
func IsQuoting(c byte) bool { return c == '"' || c == '\'' || c == '\\' || c == ' ' }

// EscapeLength measures a JSON or URL escape at the start of s, so that its
// letters are not taken for the start of the next word. It is 0 if there is none.
func EscapeLength(s string) int {
	switch {
	case strings.HasPrefix(s, `\u`) && len(s) >= 6 && Span(s[2:6], IsHex) == 4:
		return 6
	case len(s) >= 2 && s[0] == '\\' && strings.IndexByte("nrtbf", s[1]) >= 0:
		return 2
	case len(s) >= 3 && s[0] == '%' && IsHex(s[1]) && IsHex(s[2]):
		return 3
	}
	return 0
}

// Fold fills dst with the end of a name, in lower case and without separators.
func Fold(dst []byte, name string) []byte {
	for i := max(0, len(name)-cap(dst)); i < len(name); i++ {
		if IsAlnum(name[i]) {
			dst = append(dst, name[i]|0x20)
		}
	}
	return dst
}

// HasSuffix reports whether s ends in any of the suffixes.
func HasSuffix(s string, suffixes []string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

// HasBothCases reports whether s has capitals and small letters.
func HasBothCases(s string) bool { return s != strings.ToLower(s) && s != strings.ToUpper(s) }

// UUIDShape has an x for each hexadecimal digit.
const UUIDShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

// StartsWithUUID reports whether the first word of s is a UUID.
func StartsWithUUID(s string) bool {
	for i := range len(UUIDShape) {
		if c := ByteAt(s, i); UUIDShape[i] == '-' && c != '-' || UUIDShape[i] == 'x' && !IsHex(c) {
			return false
		}
	}
	return !IsAlnum(ByteAt(s, len(UUIDShape)))
}

// CommonEnds measures what a and b both begin with and both end with, in whole characters.
func CommonEnds(a, b []byte) (head, tail int) {
	const block = 128
	shortest := min(len(a), len(b))
	for head+block <= shortest && bytes.Equal(a[head:head+block], b[head:head+block]) {
		head += block
	}
	for head < shortest && a[head] == b[head] {
		head++
	}
	for head > 0 && head < len(b) && !utf8.RuneStart(b[head]) {
		head--
	}
	for head+tail+block <= shortest && bytes.Equal(a[len(a)-tail-block:len(a)-tail], b[len(b)-tail-block:len(b)-tail]) {
		tail += block
	}
	for head+tail < shortest && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(b[len(b)-tail]) {
		tail--
	}
	return head, tail
}

// SplitURL cuts a URL into host, path and query, without allocating.
func SplitURL(address string) (host, path, query string) {
	address, _, _ = strings.Cut(address, "#")
	path, query, _ = strings.Cut(address, "?")
	if _, rest, absolute := strings.Cut(path, "://"); absolute && !strings.HasPrefix(path, "/") {
		host, path = rest, ""
		if slash := strings.IndexByte(rest, '/'); slash >= 0 {
			host, path = rest[:slash], rest[slash:]
		}
		host = host[strings.LastIndexByte(host, '@')+1:]
	}
	if path == "" {
		path = "/"
	}
	return host, path, query
}

// CompilePatterns compiles a user's regular expressions, given under a key of mishap.yaml.
func CompilePatterns(key string, sources []string) ([]*regexp.Regexp, error) {
	var patterns []*regexp.Regexp
	for _, source := range sources {
		pattern, err := regexp.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		if pattern.MatchString("") {
			return nil, fmt.Errorf("%s: `%s` matches the empty text; use + instead of *", key, source)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}
