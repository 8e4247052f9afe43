package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Letters keeps what survives wrapping and reformatting: a text's letters and digits.
func Letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}

// Wording is the same for two texts that differ only in their layout, their ids and their numbers.
func Wording(text string) string {
	var kept strings.Builder
	for word := range Tokens(text) {
		if !HasDigit(word) {
			kept.WriteString(Letters(word))
		}
	}
	return kept.String()
}

// Garbled reports whether a text has the mark of a broken character, which its source has not.
func Garbled(text, source string) bool {
	const mark = string(utf8.RuneError)
	return strings.Contains(text, mark) && !strings.Contains(source, mark)
}

// FalseStart returns the beginning of an earlier attempt that stands right before the whole in a text, or "".
func FalseStart(text, attempt, whole string) string {
	const shortest, sure = 3, 8 // bytes; less than that of a longer attempt may be chance
	for at := 0; whole != ""; at++ {
		found := strings.Index(text[at:], whole)
		if found < 0 {
			break
		}
		at += found
		for n := min(len(attempt), at); n >= max(min(len(attempt), sure), shortest); n-- {
			if text[at-n:at] == attempt[:n] {
				return attempt[:n]
			}
		}
	}
	return ""
}

// MadeOf reports whether a word can be put together from a few pieces of a text, as when chunks are lost or swapped.
func MadeOf(word, text string) bool {
	const usualPiece = 3 // characters
	pieces := max(2, utf8.RuneCountInString(word)/usualPiece)
	for ; word != "" && pieces > 0; pieces-- {
		end := 0
		for end < len(word) {
			_, size := utf8.DecodeRuneInString(word[end:])
			if !strings.Contains(text, word[:end+size]) {
				break
			}
			end += size
		}
		word = word[end:]
	}
	return word == ""
}
