package redact

import (
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// An unescaped text has had one level of escapes decoded, and knows where each came from.
type unescaped struct {
	text  string
	marks []mark // one after each escape
	from  *unescaped
}

type mark struct{ here, there int }

// unescape decodes JSON's escapes if escape is a backslash, and a URL's if it is
// a percent sign. It returns u itself if there are none.
func (u *unescaped) unescape(escape byte) *unescaped {
	var decoded []byte
	var marks []mark
	done := 0
	for at := 0; ; {
		next := strings.IndexByte(u.text[at:], escape)
		if next < 0 {
			break
		}
		at += next
		var buffer [utf8.UTFMax]byte
		char, length := decodeEscape(buffer[:0], u.text[at:])
		if length == 0 {
			at++
			continue
		}
		if decoded == nil {
			decoded = make([]byte, 0, len(u.text))
		}
		decoded = append(append(decoded, u.text[done:at]...), char...)
		at, done = at+length, at+length
		marks = append(marks, mark{len(decoded), at})
	}
	if marks == nil {
		return u
	}
	return &unescaped{scan.View(append(decoded, u.text[done:]...)), marks, u}
}

func decodeEscape(dst []byte, s string) (char []byte, length int) {
	hex := func(digits string) rune {
		n, _ := strconv.ParseUint(digits, 16, 16) // EscapeLength has checked them
		return rune(n)
	}
	switch length = scan.EscapeLength(s); {
	case length == 3:
		return append(dst, byte(hex(s[1:3]))), 3
	case length == 6 && utf16.IsSurrogate(hex(s[2:6])) && scan.EscapeLength(s[6:]) == 6:
		return utf8.AppendRune(dst, utf16.DecodeRune(hex(s[2:6]), hex(s[8:12]))), 12
	case length == 6:
		return utf8.AppendRune(dst, hex(s[2:6])), 6
	}
	if i := strings.IndexByte(`nrtbf"'\/`, scan.ByteAt(s, 1)); s[0] == '\\' && i >= 0 {
		return append(dst, "\n\r\t\b\f\"'\\/"[i]), 2
	}
	return nil, 0
}

// origin maps a position to the text that all the unescaping began with.
func (u *unescaped) origin(at int) int {
	for ; u.from != nil; u = u.from {
		if i := sort.Search(len(u.marks), func(i int) bool { return u.marks[i].here > at }); i > 0 {
			at += u.marks[i-1].there - u.marks[i-1].here
		}
	}
	return at
}

func unescape(text string, escape byte) string { return (&unescaped{text: text}).unescape(escape).text }
