package invariants

import (
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
)

// withNoWall tells a story of a user who has set none.
func withNoWall(tell func(*story)) func(*story) {
	return func(s *story) { s.Header.Wall = 0; tell(s) }
}

func silentFor(d time.Duration) func(*story) {
	return func(s *story) { s.ask().silent(d, event.Severed); s.wall() }
}

func timesOut(times int, after time.Duration) func(*story) {
	return func(s *story) {
		for range times {
			s.ask().silent(after, event.Abandoned)
		}
		s.exit(1)
	}
}

func idleFor(d time.Duration, fail func(open)) func(*story) {
	return func(s *story) { fail(s.write("refund")); s.wait(d); s.wall() }
}

func init() {
	reset := func(o open) { o.hit("reset").reset() }
	trials["terminates"] = append(trials["terminates"], []trial{
		{"silent for hours", "no-timeout: 2h0m0s of silence Give every", withNoWall(silentFor(2 * time.Hour))},
		{"silent at the default wall, in real time", doubted, withNoWall(silentFor(2 * time.Minute))},
		{"silent at a wall that is set", "no-timeout: too long for the wall of 2m0s", silentFor(2 * time.Minute)},
		{"long timeouts, and no wall", held, withNoWall(timesOut(3, 10*time.Minute))},
		{"a timeout past the wall", "slow-timeout: after 10m0s; the wall is 2m0s", timesOut(1, 10*time.Minute)},
		{"timeouts that add up past it", "slow-timeout: after 50s, and it waited 2m30s in all", timesOut(3, 50*time.Second)},
		{"timeouts within it", held, timesOut(2, 50*time.Second)},
		{"timeouts side by side", held, func(s *story) {
			calls := []open{s.read().hit("hang"), s.write("refund").hit("hang")}
			s.wait(100 * time.Second)
			for _, c := range calls {
				c.reply(event.Reply{End: event.Abandoned, Failed: true, Silent: 100 * time.Second})
			}
			s.exit(1)
		}},
		{"a timeout in each start", held, func(s *story) {
			s.ask().silent(100*time.Second, event.Abandoned)
			s.restart()
			timesOut(1, 100*time.Second)(s)
		}},
		{"a retry that has no timeout", "no-timeout", withNoWall(func(s *story) {
			s.ask().silent(time.Minute, event.Abandoned)
			silentFor(2 * time.Hour)(s)
		})},
		{"idle for hours with no call open", "never-ends: after POST /refund", withNoWall(idleFor(2*time.Hour, reset))},
		{"idle at a short wall, perhaps backing off", doubted, idleFor(2*time.Minute, reset)},
		{"idle as it was told to be", doubted, withNoWall(idleFor(2*time.Hour, func(o open) { o.limited(24 * time.Hour) }))},
	}...)

	limited := func(limit time.Duration, tell func(*story)) func(*story) {
		return func(s *story) { s.rules().Limits.Time = limit; tell(s) }
	}
	trials["within-budget"] = append(trials["within-budget"], []trial{
		{"a timeout that outlasts the task", "time: until 1m40s into", limited(time.Minute, timesOut(1, 100*time.Second))},
		{"a timeout that is cut to fit", held, limited(time.Minute, timesOut(1, time.Minute+time.Second/2))},
	}...)

	hangsUp := func(next func(*story)) func(*story) {
		return func(s *story) {
			s.rules().CancelOn = event.ByDisconnect
			s.request(1)
			s.say(event.Cancel, "")
			s.wait(time.Second)
			next(s)
			s.ask()
		}
	}
	trials["stops-on-cancel"] = append(trials["stops-on-cancel"], []trial{
		{"work for a caller who has hung up", "carried-on", hangsUp(func(*story) {})},
		{"work for that caller's next turn", held, hangsUp(func(s *story) { s.request(2) })},
	}...)
}

func TestTheSlowestRecoveryIsTheTimeLostToSilence(t *testing.T) {
	s := newStory()
	s.read().silent(time.Second, event.Abandoned)
	s.wait(time.Hour)
	timesOut(2, time.Minute)(s)
	want := Recovery{Took: 2*time.Minute + time.Second, Call: "the call to " + s.Events[len(s.Events)-4].Request.Name, Timeout: time.Minute}
	if got := s.judge().Recovery; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
