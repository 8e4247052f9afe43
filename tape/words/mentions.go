package words

import (
	"regexp"
	"strings"
)

// escape is how a text ends before a word that follows a line break in JSON, or a space in a URL.
var escape = regexp.MustCompile(`(` + Escape + `)$`)

// Escape is a pattern for what ends in a letter or a digit, and yet parts an id from the word before it.
const Escape = `\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9A-F]{2}`

// LongestEscape is the most bytes that [Escape] matches.
const LongestEscape = 6

// Mentions reports whether an id stands in a text as a word of its own.
func Mentions(text, id string) bool {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) &&
			('0' <= text[at] && text[at] <= '9' || 'a' <= text[at]|0x20 && text[at]|0x20 <= 'z')
	}
	for at := 0; id != ""; at++ {
		found := strings.Index(text[at:], id)
		if found < 0 {
			break
		}
		if at += found; !inWord(at+len(id)) && (!inWord(at-1) || EndsInEscape(text[:at])) {
			return true
		}
	}
	return false
}

// EndsInEscape reports whether a word may begin after the text, whatever its last byte is.
func EndsInEscape(text string) bool {
	return escape.MatchString(text[max(0, len(text)-LongestEscape):])
}
