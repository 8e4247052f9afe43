package invariants

import "github.com/mishap-dev/mishap/tape/event"

// killedAt kills the agent before a change to a file, and starts it again.
func (s *story) killedAt(point event.Point) {
	point.Site, point.Name, point.File = event.StoreCommit, "commit state.json", "state.json"
	s.add(event.Event{Kind: event.KindPoint, Point: &point})
	s.add(event.Event{Kind: event.KindFault, Fault: &event.Fault{Name: "kill", Step: point.Name}})
	s.end(event.Exit{Stop: event.Killed})
	s.launch(event.Restart)
}

var (
	leftEmpty = event.Point{Edit: event.Written, Empty: true}
	leftTorn  = event.Point{Edit: event.Written, Tearable: true}
)

const (
	parseError = "SyntaxError: Unexpected end of JSON input"
	stuck      = "unfinished-file: cannot-restart"
)

var restartTrials = []trial{
	{"the next start crashes on an empty file", stuck, func(s *story) {
		s.killedAt(leftEmpty)
		s.end(event.Exit{Code: 1, Crash: "TypeError: 'NoneType' object is not subscriptable"})
	}},
	{"it catches the error, and gives up", stuck, func(s *story) {
		s.killedAt(leftTorn)
		s.end(event.Exit{Code: 1, Stderr: "gave up: " + parseError + "\n    at JSON.parse (<anonymous>)\n"})
	}},
	{"it crashes on the file when a tool first reads it", stuck, func(s *story) {
		s.killedAt(leftTorn)
		s.ask().issues("c1", "{}")
		s.end(event.Exit{Code: 1, Crash: parseError})
	}},
	{"it starts afresh", held, func(s *story) {
		s.killedAt(leftEmpty)
		s.write("refund").ok()
		s.end(event.Exit{Stderr: "ignoring state.json: " + parseError})
	}},
	{"it starts, and then fails for another reason", held, func(s *story) {
		s.killedAt(leftEmpty)
		s.write("refund").fails(500)
		s.end(event.Exit{Code: 1, Stderr: "could not parse the reply"})
	}},
	{"it refuses to go on after an unknown outcome", unexercised, func(s *story) {
		s.write("refund").ok()
		s.killedAt(leftEmpty)
		s.end(event.Exit{Code: 1, Stderr: "state.json is corrupt; using journal.json\nthe refund's outcome is unknown\n"})
	}},
	{"the kill came at a rename, which leaves the file whole", unexercised, func(s *story) {
		s.killedAt(event.Point{Edit: event.Replaced})
		s.end(event.Exit{Code: 1, Crash: parseError})
	}},
}

// emptiedAtEffect kills the agent between truncating a tool's file and writing it.
func (s *story) emptiedAtEffect() {
	s.rewrites(0)
	s.add(event.Event{Kind: event.KindFault, Fault: &event.Fault{Name: "kill", Step: "commit db.json"}})
	s.end(event.Exit{Stop: event.Killed})
	s.launch(event.Restart)
}

// rewrites takes the refund as far as the write to its file, which leaves out so many of the old entries.
func (s *story) rewrites(lost int) open {
	o := s.write("refund", func(r *event.Request) { r.Wire, r.Table, r.Resource = event.FileWire, "db.json", "db.json" })
	s.add(event.Event{Kind: event.KindPoint, Point: &event.Point{
		Site: event.EffectCommit, Name: "commit db.json", File: "db.json", Edit: event.Written, Empty: true, Lost: lost,
	}})
	return o
}

var spoiledTrials = []trial{
	{"a tool fails on its emptied file, and the model is told", stuck, func(s *story) {
		s.emptiedAtEffect()
		s.ask(body(`{"content":"` + parseError + `"}`)).givesUp().done()
		s.exit(0)
	}},
	{"it fails once, and then restores the file", held, func(s *story) {
		s.emptiedAtEffect()
		s.ask(body(`{"content":"`+parseError+`"}`)).issues("c2", "{}")
		s.rewrites(0).ok()
		s.ask().done()
		s.exit(0)
	}},
	{"it takes the emptied file for a new one", "records-lost: records-lost", func(s *story) {
		s.emptiedAtEffect()
		s.rewrites(3).ok()
		s.ask().done()
		s.exit(0)
	}},
	{"it puts the old entries back in a later write", held, func(s *story) {
		s.emptiedAtEffect()
		s.rewrites(3).ok()
		s.rewrites(0).deduplicated()
		s.ask().done()
		s.exit(0)
	}},
}
