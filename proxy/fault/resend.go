package fault

import "github.com/mishap-dev/mishap/tape/event"

var resend = byCaller(Fault{
	Name: "resend", Traits: AddsWorker, Moves: []event.Move{event.HangUp, event.SendAgain},
	Summary: "the caller times out, hangs up and sends the same request again",
}, "the caller timed out and sent its request again")
