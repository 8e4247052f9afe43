package fault

import "github.com/mishap-dev/mishap/tape/event"

var deploy = byCaller(Fault{
	Name: "deploy", Traits: Restarts, Leaves: event.Deployed,
	Summary: "SIGTERM while a caller's task is under way; later requests go to the next start",
}, "a deploy sent SIGTERM")
