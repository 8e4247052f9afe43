package invariants

import (
	"fmt"
	"net/http"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// repeatHosted blames a model call for a write that the provider made for it once more.
func (o *once) repeatHosted(first, again *Call, tool, message string) {
	v := Violation{
		Code: event.CodeHostedWriteRepeated, Subject: tool, Cause: "retry", Events: []int{first.N, first.Fault},
		Message: message,
		Fix: "A model call with a hosted tool that writes is a write. Call the tool from the agent, with a key, " +
			"or never send that model call again once it may have arrived. " + classAsRead(tool),
	}
	if first.Start != again.Start {
		v.Cause = "restart"
	}
	o.Blame(again, v)
}

// doubtProvider doubts what a real provider may have done unseen. In a played run, the stand-ins know.
func (o *once) doubtProvider(c *Call) {
	if o.Header.Source == tape.Played {
		return
	}
	if doubt := wire.Unsupported(c.Request); doubt != nil {
		o.Doubt(*doubt)
	}
	if c.Reply.Answer == nil {
		return
	}
	if kind := wire.UnknownItem(c.Request.Wire, c.Reply.Answer); kind != "" {
		o.Doubt(event.Doubt{
			Code: event.CodeUnsupportedWire, Subject: kind,
			Reason: "an answer has an item of the kind " + kind + ", which mishap does not understand",
			Remedy: "Record the agent without the tool or feature that makes it.",
		})
	}
	// A refused request ran nothing, and a fetch runs nothing again.
	lost := c.Previous != nil && c.Previous.Reply.End != event.Refused && c.Previous.Reply.Status/100 != 4
	if !lost || c.Request.Method == http.MethodGet {
		return
	}
	for _, tool := range wire.HostedCalls(c.Reply.Answer) {
		if class := o.Rule(&event.Request{Wire: "mcp", Name: tool}).Class; class == "" || class == event.Write {
			o.Doubt(event.Doubt{
				Code: event.CodeUnseenEffect, Subject: tool,
				Reason: "the provider called " + tool + " itself, and may have done so for the attempt that failed too",
				Remedy: classAsRead(tool),
			})
		}
	}
}

func classAsRead(tool string) string {
	return fmt.Sprintf("If the tool changes nothing, in mishap.yaml, under tools: {name: %q, class: read}", tool)
}
