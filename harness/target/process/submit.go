package process

import (
	"cmp"
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/harness/target/process/internal/shellword"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/tape/event"
)

// A submission is how a recorded worker was given its task.
type submission struct {
	brokers []event.Broker
	// waits means that the line waits for the task's result, so that its exit is a claim.
	waits bool
	// calls counts those that the task took, and startUp names the ones that came only before it.
	calls   int
	startUp map[string]bool
}

// submissionOf returns nil unless the recording is that of a worker.
func submissionOf(recorded []event.Event) *submission {
	s, submitted, claimed := &submission{startUp: map[string]bool{}}, false, false
	for i := range recorded {
		switch e := &recorded[i]; {
		case e.Delivery != nil && e.Delivery.Request.IsSubmit():
			s.brokers, submitted = e.Delivery.Brokers, true
		case e.Claim != nil && e.Claim.Answer.IsSubmit():
			s.waits, claimed = e.Claim.State != event.ClaimAccepted, true
		case e.Request == nil:
		case !submitted:
			s.startUp[e.Request.Name] = true
		default:
			if delete(s.startUp, e.Request.Name); s.isWork(e.Request) {
				s.calls++
			}
		}
	}
	if !claimed {
		return nil
	}
	return s
}

// isWork reports whether a call shows that a worker has a task. A worker that has only just started makes others.
func (s *submission) isWork(r *event.Request) bool {
	return r.Peer.InPlan() && r.Class != event.Listen && r.Class != event.Protocol && !s.startUp[r.Name]
}

// Works reports whether a recording is that of a worker.
func Works(recorded []event.Event) bool { return submissionOf(recorded) != nil }

// OnlyEnqueues reports whether a recording is that of a worker whose submit line does not wait for the result.
func OnlyEnqueues(recorded []event.Event) bool {
	s := submissionOf(recorded)
	return s != nil && !s.waits
}

// submitMessage holds the line, or its output.
func submitMessage(text string) *event.Message {
	return &event.Message{N: 1, Method: event.Submit, Text: text}
}

// claimOf reads the line's exit. Its errors count only where it failed, since a pattern is looked for in its output.
func claimOf(exit event.Exit, waits bool) *event.Claim {
	claim := &event.Claim{State: event.ClaimSucceeded, Code: exit.Code, Answer: submitMessage(exit.Stdout)}
	if exit.Code != 0 {
		claim.State, claim.Answer.Text = event.ClaimFailed, strings.TrimSpace(exit.Stdout+exit.Stderr)
	} else if !waits {
		claim.State = event.ClaimAccepted
	}
	return claim
}

// lineFor is a task's submit line. A copy of the recorded task gets its name from a variable, never as shell text.
func (r *run) lineFor(task runner.Task) string {
	if task.Renames == "" {
		return r.Submit
	}
	return shellword.ToVariable(r.Submit, task.Renames, "MISHAP_TASK")
}

// shownLine is the line for the tape, with the value that its variable has.
func (r *run) shownLine(task runner.Task) string {
	if task.ID == runner.MainTask {
		return r.Submit
	}
	return "MISHAP_TASK=" + task.Name() + "; " + r.lineFor(task)
}

// runSubmit runs the line offline.
func (r *run) runSubmit(ctx context.Context, task runner.Task) (event.Exit, error) {
	line, env := r.lineFor(task), maps.Clone(r.safe)
	if task.ID != runner.MainTask {
		env["MISHAP_TASK"], env["MISHAP_TENANT"] = task.Name(), task.Job.Tenant
	}
	maps.Copy(env, noDownloads)
	// The line is held in like a worker, since it could otherwise fill a real queue.
	held := &start{run: r, Start: &runner.Start{Context: ctx}}
	defer held.closeRelays()
	if err := held.openLineRelays(env); err != nil {
		return event.Exit{}, err
	}
	p, err := newChild(reaper.Options{}, nil, nil)
	if err != nil {
		return event.Exit{}, err
	}
	command, v := r.command([]string{"sh", "-c", line}, env), r.helperSupervisor()
	if command.Sandbox = held.sandboxRules(); v != nil {
		v.Route = held.routeLine
	}
	return p.runLine(ctx, command, v)
}

// runLine runs a line of the user's, and kills it if the context ends first.
func (p *child) runLine(ctx context.Context, command reaper.Command, v *supervisor.Supervisor) (event.Exit, error) {
	result, err := p.run(command, v, func(running context.Context) {
		select {
		case <-ctx.Done():
			p.Signal(syscall.SIGKILL)
		case <-running.Done():
		}
	})
	return event.Exit{Code: result.Code, Stdout: p.stdout.last(keptOutput), Stderr: p.stderr.last(keptOutput)}, err
}

// routeLine lets the submit line reach its broker and the live services. It is not under test, so it meets no faults.
func (s *start) routeLine(dial supervisor.Dial) supervisor.Route {
	if s.private.replaces(dial) {
		return supervisor.Route{Port: s.private.port}
	}
	allowed := slices.Clone(s.addresses.live)
	for _, service := range s.services {
		if service.live {
			allowed = append(allowed, net.JoinHostPort(service.url.Hostname(), strconv.Itoa(int(gateway.PortOf(service.url)))))
		}
	}
	isLive := slices.ContainsFunc(allowed, func(given string) bool { return leadsTo(s.Context, given, dial, "") })
	if isLive || s.isMishap(dial) || s.Network || dial.Silent || dial.Address.Port() == supervisor.NameServerPort {
		return supervisor.Route{Pass: true}
	}
	if !isBackground(dial) {
		target := cmp.Or(dial.Path, dial.Address.String())
		s.doubtOnce(&event.Doubt{
			Code: event.CodeRefusedConnection, Subject: target, Voids: true,
			Reason: "the submit line tried to reach " + target + ", and was refused",
			Remedy: "If that is a test broker, list it in mishap.yaml: live: [" +
				strconv.Quote(cmp.Or(s.variableOf(target), target)) + "]",
		})
	}
	return supervisor.Route{}
}
