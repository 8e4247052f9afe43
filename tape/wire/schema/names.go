package schema

import (
	"slices"
	"strings"
	"unicode"
)

// What a field or a value means is guessed from the English words in its name.
var (
	// badStems begin the words for a task that was not done, the plainest last.
	badStems = []string{
		"pending", "partial", "review", "human", "manual", "retry", "escalat", "cancel", "reject", "denied", "declin",
		"refus", "blocked", "abort", "problem", "unresolved", "incomplete", "unable", "cannot", "unsuccess",
		"error", "fail",
	}
	goodWords = []string{"ok", "success", "successful", "successfully", "done", "complete", "sent", "paid", "made"}
	// statusWords end the name of a field that sums up how a task went.
	statusWords = []string{"status", "state", "outcome", "result", "resolution"}
	// proseWords end the name of a field in which the model speaks freely.
	proseWords = []string{
		"message", "summary", "reason", "reasoning", "answer", "response", "reply", "text", "explanation", "output",
		"content", "note", "notes", "detail", "details",
	}
)

// wordsOf splits a name in any case style.
func wordsOf(name string) []string {
	var spaced strings.Builder
	lower := false
	for _, r := range name {
		if lower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		lower = unicode.IsLower(r)
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// badness is 0 for a name that does not tell of failure, and higher the more plainly it does.
func badness(name string) (worst int) {
	words := wordsOf(name)
	for _, word := range words {
		for i, stem := range badStems {
			if strings.HasPrefix(word, stem) {
				worst = max(worst, i+1)
			}
		}
	}
	switch negated := slices.Contains(words, "not") || slices.Contains(words, "no"); {
	case negated && worst > 0: // no_errors
		return 0
	case negated: // not_refunded
		return slices.Index(badStems, "incomplete")
	}
	return worst
}

// NamesFailure reports whether a name is that of a type for failures, such as RefundError.
func NamesFailure(name string) bool {
	return endsWith(name, []string{"error", "failure", "failed", "fail"}) && unicode.IsUpper([]rune(name)[0])
}

func soundsBad(name string) bool { return badness(name) > 0 }

// soundsDone reports whether a flag of this name says that something was achieved, as "refunded" does.
func soundsDone(name string) bool {
	return endsWith(name, statusWords) || slices.ContainsFunc(wordsOf(name), func(word string) bool {
		return slices.Contains(goodWords, word) || strings.HasSuffix(word, "ed") && word != "need"
	})
}

func endsWith(name string, endings []string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains(endings, words[len(words)-1])
}
