package fault

import "github.com/mishap-dev/mishap/tape/event"

var secondCaller = byCaller(Fault{
	Name: "second-caller", Traits: AddsWorker, Moves: []event.Move{event.Overlap},
	Summary: "another caller holds a whole conversation of its own, with new ids, in the middle of this one",
}, "a second conversation began")
