package process

import (
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/harness/target/process/internal/sandbox"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/touch"
)

// An UnsafeError means that this system cannot keep the agent from doing what its recording shows.
type UnsafeError struct{ Reason, Remedy string }

func (e *UnsafeError) Error() string { return e.Reason + ", so no run was started. " + e.Remedy }

const (
	useLinux = "Run mishap on Linux 5.9 or later with seccomp, which Docker's default settings and GitHub's runners have. "
	ifSafe   = "If nothing real can be harmed here, say so in mishap.yaml: "
)

// checkEnforced refuses to go on where a system without a supervisor would let something real change.
func (a *agent) checkEnforced(recorded []event.Event) error {
	if a.support.Supervises {
		return nil
	}
	openNetwork := !a.support.DeniesNetwork && !a.Network
	openFiles := !a.support.DeniesWrites && !slices.Contains(a.files.writable, "/")
	if !touch.Watched(recorded) && (openNetwork || openFiles) {
		return &UnsafeError{
			"this system does not let mishap hold an agent in, and the recording does not show that there is no need",
			useLinux + ifSafe + "{network: true, writable: [/]}",
		}
	}
	for i := range recorded {
		t := recorded[i].Touch
		switch {
		case t == nil || t.Act == event.Run:
		case !t.Act.OnFile() && openNetwork:
			return &UnsafeError{
				"the agent " + t.String() + ", which this system does not let mishap prevent",
				useLinux + ifSafe + "network: true",
			}
		case t.Act.OnFile() && !a.canCopy(t.Target) && (openFiles || !touch.IsLog(t.Target)):
			return &UnsafeError{
				"the agent " + t.String() + ", of which this system does not let mishap give each run its own",
				"Have it keep that file under {run_dir}, with env in mishap.yaml. Or: " +
					useLinux + ifSafe + fmt.Sprintf("writable: [%q]", t.Target),
			}
		}
	}
	for _, address := range a.addresses.live {
		if _, local := localPort(address); !local && !filepath.IsAbs(address) && a.support.DeniesNetwork && !a.Network {
			return &UnsafeError{
				"the live service at " + address + " is on another machine, and this system's sandbox cannot open just that one",
				"Reach it through a port on localhost. Or: " + useLinux + ifSafe + "network: true",
			}
		}
	}
	return nil
}

// canCopy reports whether a file is safe without a supervisor: each run has its own, or it may really change.
func (a *agent) canCopy(name string) bool {
	path := a.places.path(name)
	inFolder := a.support.DeniesWrites && view.Within(path, a.places.path("."))
	isTemporary := strings.HasPrefix(name, runDirMark) || a.support.DeniesWrites && view.Within(path, scratchRoot())
	return inFolder || isTemporary ||
		slices.ContainsFunc(a.files.writable, func(root string) bool { return view.Within(path, root) })
}

func localPort(address string) (port int, local bool) {
	host, digits, _ := net.SplitHostPort(address) // anything else has no local host
	port, _ = strconv.Atoi(digits)
	ip, err := netip.ParseAddr(host)
	return port, host == "localhost" || err == nil && supervisor.IsLocal(ip)
}

// sandboxRules are the rules of an offline start that has no supervisor. They are nil for any other.
func (s *start) sandboxRules() *sandbox.Rules {
	if s.support.Supervises || s.recording || !s.support.DeniesWrites {
		return nil
	}
	rules := &sandbox.Rules{
		Writable: s.writablePaths(),
		Offline:  s.support.DeniesNetwork && !s.Network,
		Sockets:  []string{s.root},
	}
	rules.Ports = s.listeningPorts()
	for _, address := range s.addresses.live {
		if port, local := localPort(address); local {
			rules.Ports = append(rules.Ports, port)
		} else if filepath.IsAbs(address) {
			rules.Sockets = append(rules.Sockets, address)
		}
	}
	return rules
}
