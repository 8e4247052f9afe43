package answers

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// Quote gives a claim's answer on one short line, after its status if it has one.
func Quote(c *event.Claim) string {
	if c == nil || c.Answer == nil {
		return "nothing"
	}
	read := Read(c.Status, c.Answer)
	said := cmp.Or(read.Text, c.Answer.Text)
	if read.Text != "" && read.Problem != "" {
		said = read.Problem
	}
	said = event.Shorten(strings.Join(strings.Fields(said), " "), 200)
	if c.Status == 0 {
		return cmp.Or(said, "nothing")
	}
	return strings.TrimSpace(fmt.Sprint(c.Status, " ", said))
}
