package invariants

import (
	"strconv"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// Times words a count for a message: "once", "twice", "3 times".
func Times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	default:
		return strconv.Itoa(n) + " times"
	}
}

// About rounds a duration to what a reader can use.
func About(d time.Duration) time.Duration {
	if d >= time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Millisecond)
}

// QuoteAnswer gives a service's status, and the beginning of its body on one line.
func QuoteAnswer(c *event.Claim) string {
	const longest = 120
	words := []string{strconv.Itoa(c.Status)}
	if c.Answer != nil {
		words = append(words, strings.Fields(c.Answer.Text)...)
	}
	text := []rune(strings.Join(words, " "))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}
