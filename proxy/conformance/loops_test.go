package conformance

import (
	"fmt"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// loopRows has each SDK answer the model's calls, leaving to the server what history it can.
func loopRows(t *testing.T) (rows []row) {
	for _, c := range clients {
		if !c.loops {
			continue
		}
		want := seen{Text: "true 3 2 []", Finish: c.finish(&event.Answer{})}
		if c.name == "anthropic" || c.name == "vercel" {
			want.Text += " refund"
		}
		var threads wire.Threads
		serve := model(t, func(request *wire.Request) wire.Response {
			resolved, answer := threads.Resolve(request), withIDs(request, refunds, 1)
			if history := request.History(); history != nil {
				text := fmt.Sprint(resolved, len(request.Messages), history.Calls, history.Flaws())
				for _, tool := range request.Tools {
					text += " " + tool.Name
				}
				answer = withIDs(request, event.Answer{Finish: event.FinishStop, Text: text}, 2)
			}
			threads.Remember(request, answer)
			return encode(t, request, answer)
		})
		rows = append(rows, row{
			language: c.language, Client: c.name, Mode: c.mode + "-loop", name: "history", serve: serve, check: sees(want),
		})
	}
	return rows
}
