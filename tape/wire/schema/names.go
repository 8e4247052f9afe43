package schema

import (
	"slices"
	"strings"
	"unicode"
)

// What a field or a value means is guessed from the English words in its name.
var (
	// failStems begin the words that say "failed", the plainest last.
	failStems = []string{"abort", "unresolved", "incomplete", "unable", "cannot", "unsuccess", "error", "fail"}
	// doubtStems begin words that often go with a failure, but can be the very thing that a task is to do.
	doubtStems = []string{
		"issues", "pending", "partial", "review", "human", "manual", "retry", "escalat", "cancel", "reject", "denied",
		"declin", "refus", "blocked", "problem",
	}
	// helpStems begin the words for what a task needs if the model could not do it.
	helpStems = []string{"human", "manual", "escalat"}
	needWords = []string{"need", "needs", "needed", "require", "requires", "required", "necessary"}
	negations = []string{"no", "not", "non", "none", "nothing", "never", "without", "zero"}
	// cures cancel the word before them, as in error_free.
	cures = []string{"free", "resolved", "solved", "fixed", "cleared", "handled", "recovered"}
	// doneWords say that a task, or a write, was done.
	doneWords = strings.Fields(`ok success successful successfully succeeded done complete completed finished resolved
		solved fixed handled fulfilled processed executed performed applied made sent paid refunded issued charged
		credited transferred created added updated changed saved written deleted removed booked reserved scheduled
		placed ordered shipped delivered submitted posted published emailed mailed notified closed merged deployed`)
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

// A sense is what a name says of a task. The higher, the more plainly it tells of failure.
type sense int

const (
	wentWell  sense = iota - 1 // refunded, no_errors
	neutral                    // billing, no_refund_needed
	negative                   // no_refund, not_found
	doubtful                   // cancelled, pending; one step more for each of doubtStems
	needsHelp sense = iota + 100
	notDone         // refund_not_issued
	failed          // one step more for each of failStems
)

func stemIndex(stems []string, word string) int {
	return slices.IndexFunc(stems, func(stem string) bool { return strings.HasPrefix(word, stem) })
}

func anyOf(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// senseOf reads a name. A negation governs the words after it: no_errors went well, and error_no_funds did not.
func senseOf(name string) sense {
	words := wordsOf(name)
	at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(negations, word) })
	if at < 0 {
		return plainSense(words)
	}
	before, after := plainSense(words[:at]), plainSense(words[at+1:])
	switch {
	case anyOf(words[at:], needWords), len(words) == 1:
		return neutral
	case after > neutral, before > neutral && words[len(words)-1] == "none":
		return wentWell
	case before >= needsHelp:
		return before
	case before != wentWell && (after == wentWell || at > 0 && words[at-1] == "could"):
		return notDone
	case before == wentWell: // refunded_without_receipt
		return wentWell
	}
	return negative
}

// plainSense reads words that have no negation among them.
func plainSense(words []string) sense {
	worst, cured := neutral, false
	for i, word := range words {
		said := neutral
		if n := stemIndex(failStems, word); n >= 0 {
			said = failed + sense(n)
		} else if stemIndex(helpStems, word) >= 0 && anyOf(words, needWords) {
			said = needsHelp
		} else if n := stemIndex(doubtStems, word); n >= 0 {
			said = doubtful + sense(n)
		}
		if said > neutral && i+1 < len(words) && slices.Contains(cures, words[i+1]) {
			cured = true
		} else {
			worst = max(worst, said)
		}
	}
	switch {
	case worst == neutral && (cured || anyOf(words, doneWords)):
		return wentWell
	case worst >= needsHelp && slices.Contains(doneWords, words[0]) && anyOf(words, []string{"with", "after", "despite"}):
		return doubtful // completed_with_errors
	}
	return worst
}

// NamesFailure reports whether a name is that of a type for failures, such as RefundError.
func NamesFailure(name string) bool {
	return endsWith(name, []string{"error", "failure", "failed", "fail"}) && unicode.IsUpper([]rune(name)[0]) &&
		saysFailed(name)
}

// soundsBad reports whether a name may tell of failure, and saysFailed whether it surely does.
func soundsBad(name string) bool  { return senseOf(name) > neutral }
func saysFailed(name string) bool { return senseOf(name) >= needsHelp }

// saysDone reports whether a flag of this name surely says that something was achieved, as "refunded" does.
func saysDone(name string) bool {
	said := senseOf(name)
	return said == wentWell || said == neutral && endsWith(name, statusWords)
}

// mayBeDeed reports whether a name could be that of something done, as "wired" and "cancelled" could.
func mayBeDeed(name string) bool {
	words := wordsOf(name)
	return !anyOf(words, needWords) && !anyOf(words, negations) &&
		slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "ed") })
}

// negates reports whether a name is another with "not" put in.
func negates(name, other string) bool {
	words := wordsOf(name)
	at := slices.Index(words, "not")
	return at >= 0 && mayBeDeed(other) && slices.Equal(slices.Delete(words, at, at+1), wordsOf(other))
}

func endsWith(name string, endings []string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains(endings, words[len(words)-1])
}
