package yamlfile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean returns " (did you mean X?)" if one of the known words is close to the given one.
func DidYouMean(given string, known []string) string {
	return suggestion(closest(given, known, min(3+len(given)/6, len(given))-1))
}

// Misspelt returns the known word that the given one is a slip of the keyboard for, or "".
// It is for names that may be new, so it asks for more likeness than [DidYouMean].
func Misspelt(given string, known []string) string {
	if slices.Contains(known, given) {
		return ""
	}
	alike := slices.DeleteFunc(slices.Clone(known), func(word string) bool {
		return len(word) > len(given)+1 || len(given) > len(word)+1
	})
	return closest(given, alike, min(2, len(given)/4))
}

// Choices follows the news that a name matches nothing. It gives the nearest
// of the known names, or if none is near, what there is.
func Choices(given string, known []string) string {
	const most = 8
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	known = slices.DeleteFunc(known, func(name string) bool { return name == "" })
	if near := DidYouMean(given, known); near != "" || len(known) == 0 {
		return near
	}
	// "refund" is far from "POST /refunds" by its letters, and "agent.tape" from "agent".
	related := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		a, b := strings.ToLower(name), strings.ToLower(given)
		return !strings.Contains(a, b) && !strings.Contains(b, a)
	})
	if near := nearest(given, related); near != "" {
		return suggestion(near)
	}
	if len(known) > most {
		return fmt.Sprintf(" (the nearest of %d is %s)", len(known), nearest(given, known))
	}
	return " (there is only " + strings.Join(known, ", ") + ")"
}

// Edits is the number of them from the given word to the nearest known one.
func Edits(given string, known []string) int { return distance(given, nearest(given, known)) }

func nearest(given string, known []string) string {
	return closest(given[:min(len(given), longestWord)], known, math.MaxInt)
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}

// longestWord bounds the work of comparing.
const longestWord = 256

// closest returns the first known word with the fewest edits, up to so many, or "".
func closest(given string, known []string, edits int) (best string) {
	if given == "" || len(given) > longestWord {
		return ""
	}
	for _, word := range known {
		if d := distance(given, word); d <= edits {
			best, edits = word, d-1
		}
	}
	return best
}

func suggestion(word string) string {
	if word == "" {
		return ""
	}
	return " (did you mean " + word + "?)"
}
