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
	return beginning(strings.Join(words, " "), longest)
}

// Quote gives the beginning of a text for a message.
func Quote(text string) string { return strconv.Quote(beginning(strings.TrimSpace(text), 60)) }

func beginning(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

// DecodeAsStream is the fix for a character that was broken, wherever it ended up.
const DecodeAsStream = "A character's bytes may come in two packets. Decode a stream with one decoder that keeps " +
	"what is left over, such as TextDecoder with {stream: true}, and not packet by packet."
