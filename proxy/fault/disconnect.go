package fault

import "github.com/mishap-dev/mishap/tape/event"

var disconnect = byCaller(Fault{
	Name: "disconnect", Traits: Cancels, Moves: []event.Move{event.HangUp},
	Summary: "the caller hangs up before its answer has ended, and later goes on with its next turn",
}, "the caller hung up")
