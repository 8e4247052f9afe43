package fault

import "github.com/mishap-dev/mishap/tape/event"

var doubleClick = byCaller(Fault{
	Name: "double-click", Traits: AddsWorker, Moves: []event.Move{event.SendAgain},
	Summary: "the same request comes a second time, while the service is at work on the first",
}, "the same request came again")
