package process

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape/event"
)

// firstPort is the first of the fixed ports that a start gets where no other run can want
// them. An agent that puts its own settings in a call then sends the same call in each run.
const firstPort = 27460

// The indexes of the first two endpoints. One for each service's origin follows them.
const (
	proxyEndpoint = iota
	httpsEndpoint
)

// A start is one launch of the agent.
type start struct {
	*run
	*runner.Start
	dir        string
	process    *child
	endpoints  []gateway.Endpoint
	endpointOf map[string]int // by variable
	relays     []relay
	gateway    *gateway.Gateway
	env        environment
	supervisor *supervisor.Supervisor // nil where the system allows none
	router     router
	watcher    *watcher // nil unless the run is watched
	// scanFolder looks for changes to the agent's folder, where no supervisor reports them.
	scanFolder func()
	bound      ownPorts
	front      *front       // nil unless it is being recorded
	submits    *submitWatch // nil unless it is being recorded, and may be a worker
	// beside, if set, runs while the command does.
	beside func(running context.Context)

	// dialledLive means that it has reached a live service that is not HTTP, offline.
	dialledLive atomic.Bool

	pythons   *pythons
	signalled atomic.Pointer[time.Time]
	draining  atomic.Bool // it has been sent SIGTERM
	naming    sync.Mutex
	servers   map[string][]string // the command behind each MCP server's name
	wrappers  sync.Map            // process ids
}

func (r *run) launch(hs *runner.Start) (event.Exit, error) { return r.launchWith(hs, nil) }

// launchWith runs one start to its end, with more variables.
func (r *run) launchWith(hs *runner.Start, more environment) (event.Exit, error) {
	return r.newStart(hs).launch(more)
}

func (r *run) newStart(hs *runner.Start) *start {
	s := &start{run: r, Start: hs, dir: r.path(strconv.Itoa(hs.Number)), servers: map[string][]string{}}
	s.scanFolder = func() {}
	s.pythons = newPythons(s)
	s.router = router{directs: map[netip.AddrPort]*direct{}, refused: map[uint16]string{}}
	return s
}

func (s *start) launch(more environment) (event.Exit, error) {
	r, hs := s.run, s.Start
	alone := r.alive.Add(1) == 1
	defer r.alive.Add(-1)
	releaseCore := r.releaseCore
	if alone && !r.sharesClock && hs.Number > 1 {
		releaseCore = acquireCore(hs.Context, r.proxy.Clock)
	}
	defer releaseCore()
	if err := s.prepare(); err != nil {
		return event.Exit{}, err
	}
	defer s.gateway.Close()
	if r.faketime != "" {
		r.proxy.Clock.SetRate(r.Warp)
	}

	argv := r.Argv
	if hs.Cause == event.Restart && len(r.Resume) > 0 {
		argv = r.Resume
	}
	maps.Copy(s.env, more)
	s.supervisor = s.newSupervisor()
	s.process.afterCommand = s.joinWarmStarts()
	command := r.command(argv, s.env)
	if r.stdin != nil && term.IsTerminal(int(r.stdin.Fd())) {
		command.Group = syscall.Getpgrp() // only the foreground group may read a terminal
	}
	command.Sandbox = s.sandboxRules()
	result, err := s.process.run(command, s.supervisor, func(running context.Context) {
		go holdCore(running, s.gateway.Called, s.isWorking, releaseCore)
		go s.watchProgress(running)
		go s.pythons.explainRealTime(running)
		var beside sync.WaitGroup
		if s.beside != nil {
			beside.Go(func() { s.beside(running) })
		}
		s.relaySignals(running)
		beside.Wait()
	})
	s.gateway.AwaitRelays()
	s.closeRelays()
	s.scanFolder()
	if s.watched {
		s.watcher.lookInside()
	}
	s.doubtRefusals()
	for _, orphan := range result.Orphans {
		// Offline a wrapper is mishap's own. It lingers only if it is slow, or another orphan holds its stdin.
		if _, isWrapper := s.wrappers.Load(orphan.ID); !isWrapper || r.recording {
			s.log(event.Event{Kind: event.KindOrphan, Text: event.Shorten(orphan.CommandLine, 200)})
		}
	}
	exit := event.Exit{
		Code:   result.Code,
		Stdout: s.process.stdout.last(keptOutput),
		Stderr: s.process.stderr.last(keptOutput),
	}
	if hs.Context.Err() == nil {
		exit.Crash = crash(result, s.process.stderr.last(searchedOutput), s.crashFile())
	}
	exit.Crash = cmp.Or(exit.Crash, serverCrash(s.serverCrashFile()))
	return exit, err
}

func (s *start) log(e event.Event) {
	e.Start = s.Number
	s.proxy.Log.Append(e)
}

func (s *start) socket() string    { return s.dir + "/" + socketName }
func (s *start) crashFile() string { return s.dir + "/crash" }

func (s *start) serverCrashFile() string { return s.dir + "/server-crash" }

// prepare opens all that the agent can connect to, and leaves its reaper waiting.
func (s *start) prepare() error {
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	local, err := net.Listen("unix", s.socket())
	if err != nil {
		return err
	}
	s.process, err = newChild(reaper.Options{Isolate: s.isolated, Stdin: s.stdin}, s.stdout, s.stderr)
	if err != nil {
		return errors.Join(err, local.Close())
	}
	if err := s.openEndpoints(); err != nil {
		s.process.Close()
		return errors.Join(err, local.Close())
	}
	if s.watched {
		s.watcher = newWatcher(s)
	}
	if s.recording && !s.support.Supervises {
		s.scanFolder = watchFolder(s.watcher).look
	}
	link := httpproxy.Link{Link: s.Link, Live: s.live}
	if s.submits != nil {
		link.Live = s.submits.live
	}
	s.gateway = gateway.Open(link, s.store, s.endpoints, s.doubtOnce, s.scanFolder)
	s.gateway.Own, s.gateway.Through = s.ownServer, s.passage
	if err := s.openRelays(); err != nil {
		s.gateway.Close()
		s.process.Close()
		return errors.Join(err, local.Close())
	}
	s.env = s.environment()
	s.gateway.Serve(local, s.serveLocal)
	return nil
}

func (s *start) openEndpoints() (err error) {
	s.planEndpoints()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ports == nil {
		s.ports = make([]int, len(s.endpoints))
		for i := range s.ports {
			s.ports[i] = s.usualPort(i)
		}
	}
	for i := range s.endpoints {
		if s.endpoints[i].Listener, err = s.process.Listen(s.ports[i]); err != nil {
			for _, opened := range s.endpoints[:i] {
				_ = opened.Close()
			}
			return err
		}
		s.ports[i] = s.endpoints[i].Port()
	}
	return nil
}

// usualPort is the one that the ith listener asks for at first, or 0 for any.
func (s *start) usualPort(i int) int {
	if s.isolated || s.recording {
		return firstPort + i
	}
	return 0
}

func (s *start) planEndpoints() {
	s.endpoints = []gateway.Endpoint{proxyEndpoint: {}, httpsEndpoint: {Secure: true}}
	s.endpointOf = map[string]int{}
	for _, service := range s.services {
		endpoint := gateway.Endpoint{Origin: service.origin()}
		i := slices.IndexFunc(
			s.endpoints,
			func(d gateway.Endpoint) bool { return d.Origin != nil && *d.Origin == *endpoint.Origin },
		)
		if i < 0 {
			i = len(s.endpoints)
			s.endpoints = append(s.endpoints, endpoint)
		}
		s.endpointOf[service.variable] = i
	}
}

// relaySignals holds SIGKILL and SIGSTOP back until the writes under way have ended.
// They would otherwise leave a write that the store has and the tape lacks.
func (s *start) relaySignals(running context.Context) {
	var resumeWrites func() // set while the process is stopped
	for {
		select {
		case signal := <-s.Signals:
			s.signalled.Store(new(time.Now()))
			switch {
			case signal == runner.Terminate:
				s.draining.Store(true)
				s.process.Signal(syscall.SIGTERM)
			case signal == runner.Interrupt:
				s.process.Signal(syscall.SIGINT)
			case signal == runner.Suspend && resumeWrites == nil:
				resumeWrites = s.gateway.Writes.Pause(running)
				s.process.Signal(syscall.SIGSTOP)
			case signal == runner.Resume && resumeWrites != nil:
				s.process.Signal(syscall.SIGCONT)
				resumeWrites()
				resumeWrites = nil
			}
		case <-s.Context.Done():
			if resumeWrites == nil {
				s.gateway.Writes.Pause(running)
			}
			s.process.Signal(syscall.SIGKILL)
			return
		case <-running.Done():
			return
		}
	}
}
