package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// startUpLimit is how long a service may take to listen.
	startUpLimit = time.Minute
	pollInterval = 10 * time.Millisecond
	// dyingTime is how long after a connection has broken its process may still be there.
	dyingTime = 100 * time.Millisecond
	// maxFalseStarts is how many starts a request sees end before they have listened, until it is given up.
	maxFalseStarts = 3
)

// A Server is an agent that takes requests throughout a run, as one process or several.
type Server struct {
	base *run
	// recordedPort is the one that the service listened on when it was recorded, if not that in PORT.
	recordedPort int
	// alone means that it has one task at a time, and a clock that no other task shares.
	alone bool
	// works means that it is a worker, which takes its tasks from a broker and need not listen.
	works bool
	// faulted means that a fault has fired, which may keep a start from listening.
	faulted     atomic.Bool
	falseStarts atomic.Int64
	// served means that the latest start has been given a request.
	served atomic.Bool

	mu sync.Mutex
	// up are the starts that are listening. They take requests in turn.
	up    []*instance
	dials int
}

// An instance is one start of a service.
type instance struct {
	*start
	port int // as the service knows it
	// ready means that it has listened or, as a worker, has come to wait for tasks.
	ready bool
	// ended is closed once all of its processes are gone.
	ended chan struct{}
	// abort kills it, for a reason that is its own doing.
	abort func()
	// excused is the time that a busy machine has taken from it.
	excused atomic.Int64
	// orphaned means that its server has gone, and left behind whatever started that.
	orphaned atomic.Bool
	// killed means that a fault ended it.
	killed atomic.Bool
	// drained means that it ended by itself, and well, after SIGTERM.
	drained atomic.Bool
}

func newServer(base *run) *Server {
	s := &Server{base: base}
	base.callers = new(callers)
	base.proxy.Log.Observe(func(e *event.Event) {
		if e.Fault != nil {
			s.faulted.Store(true)
		}
	})
	return s
}

// Launch runs one process of the service to its end, with more variables.
func (s *Server) Launch(hs *runner.Start, env map[string]string) (event.Exit, error) {
	r, err := s.runOfStart()
	if err != nil {
		return event.Exit{}, err
	}
	ctx, abort := context.WithCancel(hs.Context)
	defer abort()
	i := &instance{ended: make(chan struct{}), abort: abort}
	watched := *hs
	watched.Context = ctx
	watched.Excuse = func(d time.Duration) { i.excused.Add(int64(d)) }
	var expired atomic.Bool
	watched.Expire = func() {
		expired.Store(true)
		hs.Expire()
	}
	i.start = r.newStart(&watched)
	i.bound.serves = true
	i.beside = func(running context.Context) { s.await(running, i) }
	exit, err := i.launch(env)

	s.mu.Lock()
	s.up = slices.DeleteFunc(s.up, func(other *instance) bool { return other == i })
	s.mu.Unlock()
	defer close(i.ended)
	stopped := hs.Context.Err() != nil || i.signalled.Load() != nil
	i.drained.Store(i.draining.Load() && hs.Context.Err() == nil && exit.Code == 0)
	i.killed.Store(stopped && !expired.Load())
	switch {
	case err != nil || stopped:
	case i.port != 0 && i.orphaned.Load():
		exit.Crash = cmp.Or(exit.Crash, reportedCrash(exit.Stderr), "the process that listened for requests died")
	case s.works && i.ready:
		exit.Crash = cmp.Or(exit.Crash, fmt.Sprintf("the worker exited with code %d", exit.Code))
	case i.ready:
		exit.Crash = cmp.Or(exit.Crash, fmt.Sprintf("the service exited with code %d", exit.Code))
	case s.faulted.Load():
		s.falseStarts.Add(1)
	case s.works:
		s.falseStarts.Add(maxFalseStarts)
		err = fmt.Errorf("the worker exited with code %d before it was ready: %s", exit.Code, strings.TrimSpace(exit.Stderr))
	default:
		s.falseStarts.Add(maxFalseStarts)
		err = fmt.Errorf("the service did not listen on the port in PORT, nor on any that mishap could see: %s",
			strings.TrimSpace(exit.Stderr))
	}
	return exit, err
}

// runOfStart gives a start its port.
func (s *Server) runOfStart() (*run, error) {
	s.mu.Lock() // several workers begin at once
	defer s.mu.Unlock()
	if s.alone && s.base.port != 0 {
		return s.base, nil
	}
	r, port := s.base, servicePort
	if !r.isolated && !r.support.Supervises {
		var err error
		if port, err = freePort(); err != nil {
			return nil, err
		}
	}
	if !s.alone {
		r = s.base.sibling(s.base.agent)
		r.scratch = s.base.scratch
	}
	r.givePort(port)
	return r, nil
}

// givePort tells the agent where to listen.
func (r *run) givePort(port int) {
	text := strconv.Itoa(port)
	r.agent, r.port = r.with(strings.NewReplacer("{port}", text), environment{"PORT": text}), port
}

// await puts a start to work once it listens, and kills it if it does not in time.
func (s *Server) await(running context.Context, i *instance) {
	if s.works {
		i.ready = i.awaitIdle(running, readyAfter)
	} else {
		i.port = i.awaitListening(running, s.recordedPort)
		i.ready = i.port != 0
	}
	if !i.ready {
		if running.Err() == nil {
			i.abort()
		}
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.up = append(s.up, i)
}

var errDown = errors.New("the service is down")

// connect waits for the service to be up, as a load balancer would.
func (s *Server) connect(ctx context.Context) (*instance, net.Conn, error) {
	for before := s.falseStarts.Load(); ctx.Err() == nil; time.Sleep(pollInterval) {
		if i := s.next(); i != nil {
			if conn, err := i.dialOwn(i.port); err == nil {
				s.served.Store(true)
				return i, conn, nil
			}
			i.hasDied(ctx)
		}
		if s.falseStarts.Load() >= before+maxFalseStarts {
			break
		}
	}
	return nil, nil, errDown
}

func (s *Server) next() *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.up = slices.DeleteFunc(s.up, func(i *instance) bool { return i.draining.Load() })
	if len(s.up) == 0 {
		return nil
	}
	s.dials++
	return s.up[s.dials%len(s.up)]
}

// hasDied reports whether the start is over, and then waits for its end. A wrapper
// that outlives its server is killed, so that the service can be started again.
func (i *instance) hasDied(ctx context.Context) bool {
	for _, wait := range []time.Duration{dyingTime, 10 * dyingTime} {
		select {
		case <-i.ended:
			return true
		case <-ctx.Done():
			return true
		case <-time.After(wait):
		}
		if conn, err := i.dialOwn(i.port); err == nil {
			_ = conn.Close()
			if i.Context.Err() == nil {
				return false
			}
		}
	}
	if i.signalled.Load() == nil { // after SIGTERM it may stop listening, and go on with its work
		i.orphaned.Store(true)
		i.abort()
	}
	<-i.ended
	return true
}

// downtime is what is left of the pause before a restart. A scenario has none, and a drill skips it if it can.
// It stays for a start that ended before any request, which would otherwise be restarted without rest.
func (s *Server) downtime(usual time.Duration) time.Duration {
	if !s.served.Swap(false) {
		return usual
	}
	if s.alone {
		return 0
	}
	if s.base.callers.skipped.Load() {
		s.base.proxy.Clock.Skip(usual)
		return 0
	}
	return usual
}
