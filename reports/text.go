package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// acts reports whether a character would act on its reader, and not just be
// seen: it controls a terminal, reorders or breaks a line, or is illegal in XML.
func acts(c rune) bool {
	return unicode.IsControl(c) ||
		c >= 0x600 && unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}

// plain makes any text safe to show on one line, by spelling out what acts.
func plain(text string) string { return spell(text, "") }

// Printable spells out whatever in a text could act on a terminal. It keeps line breaks and tabs.
func Printable(text string) string { return spell(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

func spell(text, keep string) string {
	var out strings.Builder
	for _, c := range text { // bytes that are not UTF-8 become U+FFFD
		if acts(c) && !strings.ContainsRune(keep, c) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return strings.ReplaceAll(out.String(), logCommand, `##\[`)
}

// logCommand starts a command anywhere in a line that a CI runner logs.
const logCommand = "##["

// escapeJSON escapes the acting characters that JSON allows in strings. The value stays the same.
func escapeJSON(text string) string {
	var out strings.Builder
	for _, c := range text {
		if c >= 0x7f && c <= 0xffff && acts(c) {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	return strings.ReplaceAll(out.String(), logCommand, `##\u005b`)
}

// ShellLine joins arguments into one line that a shell splits back into exactly them.
func ShellLine(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = shellWord(arg)
		if i == 0 && strings.Contains(arg, "=") && words[i] == arg && !strings.HasPrefix(arg, "-") && len(args) > 1 {
			words[i] = "'" + arg + "'" // or it would be an assignment
		}
	}
	return strings.Join(words, " ")
}

func shellWord(arg string) string {
	special := func(c rune) bool {
		return c >= utf8.RuneSelf ||
			!unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_-./:,@%+=", c)
	}
	switch {
	case arg != "" && arg[0] != '=' && !strings.ContainsFunc(arg, special):
		return arg
	case plain(arg) == arg:
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	// Only $'...' can hold a control character without printing it.
	var word strings.Builder
	for _, b := range []byte(arg) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\#`, b) >= 0 {
			fmt.Fprintf(&word, `\%03o`, b)
		} else {
			word.WriteByte(b)
		}
	}
	return "$'" + word.String() + "'"
}

// clip shortens text to at most limit characters.
func clip(text string, limit int) string {
	seen, cut := 0, 0
	for i := range text {
		if seen++; seen == limit {
			cut = i
		} else if seen > limit {
			return text[:cut] + "…"
		}
	}
	return text
}

// joinSet joins the parts that are not empty.
func joinSet(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// some lists the first few names, and counts the rest.
func some(names []string, limit int) string {
	if len(names) <= limit+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
