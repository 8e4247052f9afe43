package process

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// signalSpread is how much sooner than mishap an agent may end on a Ctrl-C that the terminal sends to both.
	signalSpread = 200 * time.Millisecond
	// workerOrService is how long a command must be idle without listening, for the --drive line to begin anyway.
	workerOrService = 2 * time.Second

	agentURLVariable = "AGENT_URL"
)

// A recordedAgent is an agent that is being recorded. It is a service
// if requests reach it, and a worker if the --drive line gives it a task in another way.
type recordedAgent struct {
	*run
	// user ends with Ctrl-C, and interrupt ends the recording as one that was cut short.
	user      context.Context
	interrupt func()
	activity  *activity
}

// launch runs the agent until it ends by itself or, if it is a service, until it has been given its work.
// Ctrl-C ends a good recording of a service that has done that work, and cuts any other short.
func (a *recordedAgent) launch(hs *runner.Start) (event.Exit, error) {
	if a.Drive != "" {
		port, err := strconv.Atoi(a.own["PORT"])
		if err != nil {
			if port, err = freePort(); err != nil {
				return event.Exit{}, err
			}
		}
		a.givePort(port)
	}
	ctx, closeFront := context.WithCancel(context.Background())
	defer closeFront()
	s := a.newStart(hs)
	s.front = &front{start: s, ctx: ctx}
	if a.Drive != "" && !strings.Contains(a.Drive, agentURLVariable) {
		s.submits = watchSubmit(s)
	}
	var failure error
	s.beside = func(running context.Context) {
		if a.Drive != "" {
			failure = a.drive(running, s)
		} else {
			select {
			case <-running.Done():
			case <-a.user.Done():
			}
		}
		if a.user.Err() != nil && !a.hasWorked(s) {
			a.interrupt()
		} else if running.Err() == nil {
			hs.Dismiss()
		}
	}
	exit, err := s.launch(nil)
	worked := a.hasWorked(s)
	if s.signalled.Load() == nil && worked {
		select {
		case <-a.user.Done():
			exit.Crash = ""
			hs.Dismiss()
		case <-time.After(signalSpread):
		}
	}
	if a.user.Err() != nil && !worked {
		a.interrupt()
	} else if failure != nil && (exit.Code == 0 || s.signalled.Load() != nil) {
		s.doubtOnce(&event.Doubt{
			Code: event.CodeNotDriven, Reason: failure.Error(), Voids: true,
			Remedy: "The service must listen on loopback, " +
				"and the --drive line send its requests to $AGENT_URL and exit 0. A worker must keep running, " +
				"and the line give it a task and exit 0.",
		})
	}
	return exit, err
}

// hasWorked reports whether the agent is a service that has answered its requests, and is not in the middle of a call.
func (a *recordedAgent) hasWorked(s *start) bool {
	return s.front.hasServed() && !a.activity.wasCutOff(runner.MainTask)
}

// drive runs the user's line once the agent is ready, and waits until it is quiet.
func (a *recordedAgent) drive(running context.Context, s *start) error {
	ctx, cancel := context.WithCancel(running)
	defer cancel()
	defer context.AfterFunc(a.user, cancel)()
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback.AsSlice()})
	if err != nil {
		return err
	}
	context.AfterFunc(s.front.ctx, func() { _ = listener.Close() })
	if !s.awaitDriveable(ctx, listener) {
		const neither = "the command did not listen on any port that mishap could see, nor wait for tasks"
		if ctx.Err() == nil {
			return fmt.Errorf("%s, within the %.0f s that it has to start", neither, startUpLimit.Seconds())
		}
		return errors.New(neither)
	}
	exit, err := a.runDrive(ctx, s, "http://"+listener.Addr().String())
	switch {
	case a.user.Err() != nil:
		return nil
	case err != nil:
		return err
	case running.Err() != nil:
		return errors.New("the command ended before the --drive line did")
	case exit.Code != 0:
		return fmt.Errorf("the --drive line failed with exit code %d", exit.Code)
	case s.submits != nil && !s.front.wasAsked():
		return s.submits.finish(ctx, a.activity, exit)
	}
	a.activity.awaitQuiet(ctx, runner.MainTask, math.MaxInt)
	if !s.front.hasServed() {
		return errors.New("no request but health checks reached the service and was answered")
	}
	return nil
}

// awaitDriveable waits until the agent listens or, if it may be a worker, has gone idle.
// Requests to the listener wait for a service that listens only after that.
func (s *start) awaitDriveable(ctx context.Context, listener net.Listener) bool {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	found := make(chan bool, 1)
	go func() {
		defer stop()
		port := s.awaitListening(ctx, 0)
		if port != 0 {
			s.front.serve(listener, port)
		} else {
			_ = listener.Close()
		}
		found <- port != 0
	}()
	return s.submits != nil && s.awaitIdle(waiting, workerOrService) || <-found
}

func (a *recordedAgent) runDrive(ctx context.Context, s *start, url string) (event.Exit, error) {
	p, err := newChild(reaper.Options{Stdin: os.Stdin}, a.stdout, a.stderr)
	if err != nil {
		return event.Exit{}, err
	}
	env := maps.Clone(a.own)
	env[agentURLVariable] = url
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		env.join(name, ",", "", "127.0.0.1,localhost")
	}
	command := a.command([]string{"sh", "-c", a.Drive}, env)
	if term.IsTerminal(int(os.Stdin.Fd())) {
		command.Group = syscall.Getpgrp() // only the foreground group may read a terminal
	}
	if s.submits == nil {
		return p.runLine(ctx, command, nil)
	}
	defer close(s.submits.lineEnded)
	return p.runLine(ctx, command, s.submits.beginLine())
}
