package fault

import (
	"fmt"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

var hugeResult = &Fault{
	Name: "huge-result", Layer: Tool, On: []Role{OnTool}, Span: Momentary,
	Summary:  "the result is valid, and far larger than usual",
	Defaults: Params{Size: 256 << 10},
	Apply: func(h *Hit) *event.Reply {
		const filler = "and so on "
		return h.rewriteResult(fmt.Sprintf("the result grew by %d bytes", h.Size), func(result string) string {
			return withNote(result, strings.Repeat(filler, h.Size/len(filler)))
		})
	},
}
