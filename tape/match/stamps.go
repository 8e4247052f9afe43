package match

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// upkeepField matches the columns that say how a row was written, and not what it holds.
var upkeepField = regexp.MustCompile(`(?i)version|revision|attempt|retr(y|ies)|(^|_)(try|tries|seen)(_|$)|` +
	`duration|elapsed|latency|_ms$|pid$`)

// IsUpkeep reports whether a value says when or how a row was written, and not what it holds.
func IsUpkeep(v Value) bool {
	const secondsSince1970 = 1e9
	n, _ := strconv.ParseFloat(v.Text, 64)
	return n > secondsSince1970 || upkeepField.MatchString(v.Field) || new(Matcher).mask(v.Text) == someTime
}

var (
	madeUpID = regexp.MustCompile(`^[\w-]{8,}$`)
	idField  = regexp.MustCompile(`^(id|entry)$|(_id|Id|ID)$`)
)

// IsStamp reports whether a row's value is the id or the time that it was given, as a service would give them.
func IsStamp(v Value) bool {
	isRandom := madeUpID.MatchString(v.Text) && strings.ContainsFunc(v.Text, unicode.IsDigit) &&
		strings.ContainsFunc(v.Text, unicode.IsLetter)
	return isRandom || idField.MatchString(v.Field) || IsUpkeep(v)
}

// Unstamped is a value without its ids and times.
func Unstamped(v Value) string {
	if IsStamp(v) {
		return ""
	}
	var kept []string
	for _, word := range wordsOf(new(Matcher).mask(v.Text)) {
		if !IsStamp(Value{Text: word}) {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, " ")
}

func wordsOf(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,;:|="'()[]{}<>$`, r)
	})
}
