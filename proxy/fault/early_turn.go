package fault

import "github.com/mishap-dev/mishap/tape/event"

var earlyTurn = byCaller(Fault{
	Name: "early-turn", Traits: AddsWorker, Moves: []event.Move{event.SendNext},
	Summary: "the caller sends its next turn before the last has ended",
}, "the caller sent its next turn")
