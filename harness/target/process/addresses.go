package process

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/supervisor"
	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

// addresses is what is known of where an agent's connections lead.
type addresses struct {
	// schemes has the ports on which the agent is known to speak http or https.
	schemes map[uint16]string
	// refusals are the recording's dials that need no doubt when they are refused.
	refusals []*refusal
	// live lists the hosts and ports, and the socket files or their folders, that are really reached.
	live []string
}

func (a *agent) knownAddresses(events []event.Event) addresses {
	known := addresses{schemes: map[uint16]string{}}
	note := func(text string) {
		if u, err := url.Parse(text); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			known.schemes[gateway.PortOf(u)] = u.Scheme
		}
	}
	if a.recording {
		for _, value := range a.withDotenv() {
			note(value)
		}
	}
	for _, s := range a.services {
		note(s.url.String())
	}
	for i := range events {
		if request := events[i].Request; request != nil {
			note(request.URL)
		}
	}
	known.refusals = a.refusalsOf(events)
	for _, entry := range a.Live {
		known.live = append(known.live, socketsOf(cmp.Or(a.own[entry], entry))...)
	}
	return known
}

// addressKey leaves the host out of an address, since a dial may show a number where a variable has a name.
func addressKey(target string) string {
	if _, port, err := net.SplitHostPort(target); err == nil {
		return port
	}
	return target
}

// postgresFolders are where PostgreSQL's clients look for its socket when they are given no host.
var postgresFolders = []string{"/var/run/postgresql", "/tmp"}

// socketsOf returns where a service that is not HTTP listens, given its URL, its host and port, or its socket file.
func socketsOf(value string) (sockets []string) {
	value = strings.TrimSpace(value)
	if strings.HasPrefix(value, "/") {
		return []string{realPath(value)}
	} else if strings.HasPrefix(value, "@") {
		return []string{value}
	}
	if _, port, err := net.SplitHostPort(value); err == nil && !strings.Contains(value, "/") && port != "" {
		return []string{value}
	}
	u, err := url.Parse(value)
	if err != nil || u.Scheme == "" {
		return nil
	}
	s := service{url: u}
	file := cmp.Or(u.Query().Get("host"), u.Query().Get("unix_socket"), u.Query().Get("socket"))
	switch isPostgres := strings.HasPrefix(u.Scheme, "postgres"); {
	case s.isHTTP():
	case isPostgres && (isFolder(file) || file == "" && u.Host == ""):
		folders := postgresFolders
		if file != "" {
			folders = []string{file}
		}
		port := cmp.Or(u.Query().Get("port"), u.Port(), usualPorts["postgres"])
		for _, folder := range folders {
			sockets = append(sockets, realPath(folder+"/.s.PGSQL."+port))
		}
	case strings.HasPrefix(file, "/"), u.Host == "" && u.Path != "":
		sockets = []string{realPath(cmp.Or(file, u.Path))}
	case s.address() != "":
		sockets = []string{s.address()}
	}
	return sockets
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}

// leadsTo reports whether an address that a user gave is the one that was dialled. Host is the name behind the latter,
// if known.
func leadsTo(ctx context.Context, given string, dial supervisor.Dial, host string) bool {
	if dial.Network == "unix" {
		return view.Within(dial.Path, given)
	}
	name, port, err := net.SplitHostPort(given)
	if err != nil || port != strconv.Itoa(int(dial.Address.Port())) {
		return false
	} else if host != "" {
		return strings.EqualFold(host, name) ||
			strings.HasPrefix(host, strings.ToLower(name)+".") // a resolver may add its search domain
	}
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name) // one that is not found is not this
	return slices.ContainsFunc(found, func(a netip.Addr) bool {
		return a.Unmap() == dial.Address.Addr() ||
			supervisor.IsLocal(a.Unmap()) && supervisor.IsLocal(dial.Address.Addr())
	})
}

// variableOf returns the variable that gives the agent an address, as far as the port or the socket file tells.
func (a *agent) variableOf(target string) string {
	isTarget := func(socket string) bool { return addressKey(socket) == addressKey(target) }
	for _, name := range slices.Sorted(maps.Keys(a.own)) {
		if slices.ContainsFunc(socketsOf(a.own[name]), isTarget) {
			return name
		}
	}
	return ""
}

// The ports and socket files through which programs look names up, log and send metrics.
var (
	backgroundPorts   = []uint16{supervisor.NameServerPort, 5353, 514, 8125, 6831, 4317}
	backgroundSockets = []string{"nscd", "journal", "resolve", "userdb", "sss", "avahi-daemon", "datadog"}
)

// isBackground reports whether a dial is no effect, whatever it carries.
func isBackground(dial supervisor.Dial) bool {
	if dial.Network != "unix" {
		return slices.Contains(backgroundPorts, dial.Address.Port())
	}
	return dial.Path == "/dev/log" ||
		slices.ContainsFunc(strings.Split(filepath.Dir(dial.Path), "/"), func(folder string) bool {
			return slices.Contains(backgroundSockets, folder)
		})
}
