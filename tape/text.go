package tape

import (
	"strings"
	"unsafe"
)

// view reads bytes as a string without copying them. Bodies are never changed
// once they are in an event, which is what makes this sound.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
func isAlnum(c byte) bool  { return alnum[c] }
func isHex(c byte) bool    { return isDigit(c) || c|0x20-'a' < 6 }
func isWord(c byte) bool   { return alnum[c] || c == '_' || c == '-' }

var alnum = func() (table [256]bool) {
	for c := range table {
		table[c] = isDigit(byte(c)) || isLetter(byte(c))
	}
	return table
}()

// span counts the bytes at the start of s that belong to a class.
func span(s string, class func(byte) bool) int {
	n := 0
	for n < len(s) && class(s[n]) {
		n++
	}
	return n
}

// spanBack counts the bytes at the end of s that belong to a class.
func spanBack(s string, class func(byte) bool) int {
	n := len(s)
	for n > 0 && class(s[n-1]) {
		n--
	}
	return len(s) - n
}

// byteAt is 0 outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func blank(b []byte) {
	for i := range b {
		b[i] = '\n'
	}
}

func isBackslash(c byte) bool { return c == '\\' }

func isQuoting(c byte) bool { return c == '"' || c == '\'' || c == '\\' || c == ' ' }

// escapeLength measures a JSON or URL escape at the start of s, so that its
// letters are not taken for the start of the next word. It is 0 if there is none.
func escapeLength(s string) int {
	switch {
	case strings.HasPrefix(s, `\u`) && len(s) >= 6 && span(s[2:6], isHex) == 4:
		return 6
	case len(s) >= 2 && s[0] == '\\' && strings.IndexByte("nrtbf", s[1]) >= 0:
		return 2
	case len(s) >= 3 && s[0] == '%' && isHex(s[1]) && isHex(s[2]):
		return 3
	}
	return 0
}
