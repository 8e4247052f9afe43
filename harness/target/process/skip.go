package process

import (
	"math"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

const (
	// maxPause is how long the agent's clock stands still while mishap works on a call.
	maxPause = 3 * time.Second
	// maxLivePause is shorter, because the wait for a live service is really the agent's.
	maxLivePause = 20 * time.Millisecond
	// settleTime is the real time that a signal, or a decision of the harness, gets to take effect.
	settleTime = time.Second
	// processListTTL is how long a look at the agent's processes stays good.
	processListTTL = 100 * time.Millisecond
	// What each jump costs of the wall. Within the default one, a Node agent that ticks every 10 ms, and a
	// Python server that does so every 100 ms, are followed for over half an hour in a few seconds.
	nodeToll, pythonToll = 500 * time.Microsecond, 5 * time.Millisecond

	never = time.Duration(math.MaxInt64)
)

// A question comes from a process that has nothing to do but wait. It
// stays blocked, with its clock stopped, until the answer. See preload/skip.cjs.
type question struct {
	Next     *float64                  `json:"next"` // milliseconds to its next timer
	Conns    map[string]gateway.Counts `json:"conns"`
	Children int                       `json:"children"` // that it has ever started
	// Callers are the connections that a service has accepted. It is nil until that listens.
	Callers map[string]gateway.Counts `json:"callers"`
}

// An answer with neither field means that real time must pass.
type answer struct {
	Skip *float64 `json:"skip,omitzero"` // milliseconds by which both clocks have jumped
	Read bool     `json:"read,omitzero"` // something has arrived
	// Shared means that other processes, or a database, go by the same clock, so it does not stop for this one.
	Shared bool `json:"shared,omitzero"`
}

// A skipper moves the run's clock for one Node process, or for all of a start's Python processes.
type skipper struct {
	*start
	toll  time.Duration
	alarm time.Duration // when the harness next means to act, as at the wall
	stuck bool          // maxPause ran out, and no traffic has moved since
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// answerEach gives a process the date, and then answers its questions until it has gone.
func answerEach[Q any](conn net.Conn, date time.Time, respond func(Q) answer) {
	defer func() { _ = conn.Close() }()
	var reply any = map[string]float64{"date": float64(date.UnixMicro()) / 1e3}
	for writeLine(conn, reply) == nil {
		var q Q
		if readLine(conn, &q) != nil {
			return
		}
		reply = respond(q)
	}
}

func (s *start) serveClock(conn net.Conn, pid int) {
	k, node := &skipper{start: s, toll: nodeToll, alarm: never}, &nodeProcess{start: s, pid: pid}
	answerEach(conn, s.proxy.Clock.Time(), func(q question) answer {
		return k.answer(q, func() bool { return s.maySkip(q) && node.isAlone(q) })
	})
}

func (k *skipper) answer(q question, maySkip func() bool) answer {
	limit := maxPause
	if k.usesRealServices() {
		limit = maxLivePause
	}
	began := time.Now()
	for pause := 50 * time.Microsecond; k.Context.Err() == nil && maySkip(); pause = min(2*pause, 5*time.Millisecond) {
		parked, until := k.Link.Parked()
		flow, waiting := k.flow(q, parked)
		switch flow {
		case gateway.Outbound:
			k.stuck = false
			return answer{Read: true}
		case gateway.Still:
			if k.usesRealServices() && parked == 0 {
				return answer{} // the agent may be giving a live service time
			}
			if skipped, ok := k.skip(q, until, waiting); ok {
				k.stuck = false
				return answer{Skip: new(milliseconds(skipped))}
			}
		case gateway.Inbound:
		}
		if k.stuck = k.stuck || time.Since(began) > limit; k.stuck {
			break
		}
		time.Sleep(pause)
	}
	return answer{}
}

// flow is that of the agent's calls and of its callers together. Waiting counts the callers that wait for it.
func (k *skipper) flow(q question, parked int) (flow gateway.Flow, waiting int) {
	if k.callers != nil {
		flow, waiting = k.callers.flow(q.Callers)
	}
	return max(flow, k.gateway.Flow(q.Conns, parked)), waiting
}

// skip jumps to whatever is due first. It reports false while something is due already.
func (k *skipper) skip(q question, parkedUntil time.Duration, waiting int) (time.Duration, bool) {
	clock := k.proxy.Clock
	now, outlook := clock.Now(), clock.Outlook()
	// A service's runner may be about to send a task, or to end the run. It must be waiting too.
	if k.callers != nil && (outlook.Working > waiting || outlook.Resting+waiting == 0) {
		return 0, false
	}
	// A timer of the harness's has just fired, and its kill may not have arrived. Do not skip past that.
	if now >= k.alarm && now < k.alarm+settleTime {
		return 0, false
	}
	k.alarm = never
	jump := parkedUntil - now
	if outlook.Sleeps && outlook.Next < jump-time.Millisecond {
		if jump = outlook.Next; k.callers == nil || !outlook.Announced {
			k.alarm = now + jump
		}
	}
	if q.Next != nil {
		jump = min(jump, time.Duration(math.Ceil(*q.Next*float64(time.Millisecond))))
	}
	if jump <= 0 || jump > never/2 {
		return 0, false
	}
	clock.Jump(jump, k.toll)
	if k.callers != nil {
		k.callers.skipped.Store(true)
	}
	return jump, true
}

// maySkip reports whether the run is at a point where time may jump.
func (s *start) maySkip(q question) bool {
	if s.callers != nil && q.Callers == nil {
		return false // its start-up is timed in real time
	}
	at := s.signalled.Load()
	return s.alive.Load() <= 1 && len(s.Signals) == 0 && (at == nil || time.Since(*at) >= settleTime)
}

type nodeProcess struct {
	*start
	pid      int
	counted  time.Time // when it was last found alone
	children int
}

// isAlone reports whether nobody else could notice a jump: another process has a clock that would not follow.
func (n *nodeProcess) isAlone(q question) bool {
	if q.Children == n.children && time.Since(n.counted) < processListTTL {
		return true
	}
	if slices.ContainsFunc(n.process.Processes(), func(p reaper.Process) bool {
		_, isWrapper := q.Conns["mcp:"+strconv.Itoa(p.ID)]
		// tsx keeps esbuild, which holds the loop open while it works.
		return p.ID != n.pid && !isWrapper && !p.Is(reaper.Launchers...) && !p.Is("esbuild")
	}) {
		return false
	}
	n.counted = time.Now()
	n.children = q.Children
	return true
}
