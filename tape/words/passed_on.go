package words

import (
	"slices"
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

// PiecesOf reports whether a text is most of another: with some pieces left out, or with all of them in another order.
func PiecesOf(text, whole string) bool {
	if len(text) == len(whole) {
		return slices.Equal(slices.Sorted(slices.Values([]byte(text))), slices.Sorted(slices.Values([]byte(whole))))
	}
	if 3*len(text) < len(whole) {
		return false
	}
	for _, r := range text {
		var found bool
		if _, whole, found = strings.Cut(whole, string(r)); !found {
			return false
		}
	}
	return true
}

// IsBlank reports whether a text is what a program makes of a missing value.
func IsBlank(text string) bool {
	return slices.Contains([]string{"", "null", "None", "<nil>", "undefined", "[object Object]"}, strings.TrimSpace(text))
}
