package process

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// A service is a URL that the agent reads from a variable.
type service struct {
	variable string
	url      *url.URL
	live     bool
}

func (s service) isHTTP() bool { return s.url.Scheme == "http" || s.url.Scheme == "https" }

// origin is the same for services that share a listener.
func (s service) origin() *url.URL {
	return gateway.Canonical(url.URL{Scheme: s.url.Scheme, Host: s.url.Host})
}

var usualPorts = map[string]string{
	"postgres": "5432", "postgresql": "5432", "mysql": "3306", "redis": "6379", "rediss": "6379",
	"mongodb": "27017", "amqp": "5672", "amqps": "5671", "nats": "4222", "ws": "80", "wss": "443",
}

// address is where a service that is not HTTP listens. It is empty if the URL does not say.
func (s service) address() string {
	scheme, _, _ := strings.Cut(s.url.Scheme, "+") // postgresql+asyncpg
	if port := cmp.Or(s.url.Port(), usualPorts[scheme]); port != "" {
		return net.JoinHostPort(s.url.Hostname(), port)
	}
	return ""
}

// through is the service's URL at one of mishap's own addresses.
func (s service) through(address string) string {
	u := *s.url
	u.Scheme = "http"
	u.Host = address
	return u.String()
}

func parseService(variable, value string) (service, bool) {
	value = strings.TrimSpace(value)
	if variable == "OLLAMA_HOST" && value != "" && !strings.Contains(value, "://") {
		if value = "http://" + value; strings.Count(value, ":") == 1 {
			value += ":11434"
		}
	}
	u, err := url.Parse(value)
	return service{variable: variable, url: u}, err == nil && u.Scheme != "" && u.Hostname() != ""
}

// A serviceList has each variable once: the first URL that is added for it wins.
type serviceList []service

func (l *serviceList) has(variable string) bool {
	return slices.ContainsFunc(*l, func(s service) bool { return s.variable == variable })
}

// addHTTP reports false if the variable is new and its value is no HTTP URL.
func (l *serviceList) addHTTP(variable, value string) bool {
	if s, ok := parseService(variable, value); ok && s.isHTTP() && !l.has(variable) {
		*l = append(*l, s)
	}
	return l.has(variable)
}

// liveServices takes addresses from the user's environment alone, never from a tape.
func liveServices(env environment, o Options) (list serviceList, err error) {
	for _, variable := range o.Live {
		if slices.Contains(modelVariables, variable) {
			return nil, liveModel(variable)
		}
		if s, ok := parseService(variable, env[variable]); ok && s.isHTTP() {
			s.live = true
			list = append(list, s)
		} else if len(socketsOf(cmp.Or(env[variable], variable))) == 0 {
			return nil, usage(
				"--live %s: set the variable to the service's URL, to its host and port, or to its socket file",
				variable,
			)
		}
	}
	return list, nil
}

func liveModel(variable string) error {
	return &UsageError{
		Message: "--live " + variable + ": that is the model's address, and a model cannot be live. " +
			"Faults are placed and effects are counted by the recorded plan, which a real model would not follow. " +
			"Take the variable out of live; to test another model, record the agent with it",
		LiveModel: true,
	}
}

// refuseLiveModel finds a model behind a variable of any name, by the recorded calls that would go to it.
func refuseLiveModel(services []service, header *tape.Header, events []event.Event) error {
	known := slices.Clone(services)
	for _, recorded := range header.Services {
		i := slices.IndexFunc(services, func(s service) bool { return s.variable == recorded.Variable })
		if s, ok := parseService(recorded.Variable, recorded.URL); ok && i >= 0 && services[i].live {
			s.live = true
			known = append(known, s) // the address that it had then
		}
	}
	for i := range events {
		if request := events[i].Request; request != nil && request.Peer == event.Model {
			if u, err := url.Parse(request.URL); err == nil {
				if s := ownerOf(gateway.Canonical(*u), known); s.live {
					return liveModel(s.variable)
				}
			}
		}
	}
	return nil
}

// addOwn adds the variables that hold a URL now.
func (l *serviceList) addOwn(env environment, o Options) error {
	for _, variable := range o.Via {
		if !l.addHTTP(variable, env[variable]) {
			return usage(
				"--via %s: set the variable to the service's http:// or https:// URL; for another protocol use --live",
				variable,
			)
		}
	}
	for _, variable := range modelVariables {
		l.addHTTP(variable, env[variable])
	}
	return nil
}

// recordingServices sets no variable that the user has not: an agent's own
// default could be another provider, and the proxy sees those calls anyway.
func recordingServices(env environment, o Options) ([]service, error) {
	list, err := liveServices(env, o)
	if err == nil {
		err = list.addOwn(env, o)
	}
	return list, err
}

func offlineServices(env environment, header *tape.Header, o Options) ([]service, error) {
	list, err := liveServices(env, o)
	if err != nil {
		return nil, err
	}
	for _, recorded := range header.Services {
		if mayRedirect(recorded.Variable, env) {
			list.addHTTP(recorded.Variable, inert(recorded.URL))
		}
	}
	if !slices.ContainsFunc(modelVariables, list.has) && !hasModelKey(header) {
		for _, p := range providers {
			for _, variable := range p.variables {
				list.addHTTP(variable, inert(p.base(o.recorded(header))))
			}
		}
	}
	known := len(list)
	if err := list.addOwn(env, o); err != nil {
		return nil, err
	}
	for _, s := range list[known:] {
		s.url.User, s.url.RawQuery = nil, "" // they may hold a real key
	}
	return list, nil
}

var liveTransport = sync.OnceValue(httpproxy.Live)

// live returns the way to the real service behind a URL, or nil if it is stood in for.
func (a *agent) live(u *url.URL) http.RoundTripper {
	switch {
	case a.recording && u.Scheme == gateway.StdioScheme:
		return gateway.RealStdio{}
	case a.recording:
		return liveTransport()
	}
	if ownerOf(u, a.services).live {
		return liveTransport()
	}
	return nil
}

// ownerOf returns the service that a call goes to. Services can share an origin:
// the one with the longest path owns the call, and a tie is not live.
func ownerOf(u *url.URL, services []service) (owner service) {
	longest := -1
	for _, s := range services {
		origin, prefix := s.origin(), strings.TrimSuffix(s.url.Path, "/")+"/"
		if origin.Scheme != u.Scheme || origin.Host != u.Host {
			continue
		}
		length := 0 // new URL("/x", base) leaves the path behind
		if strings.HasPrefix(u.Path+"/", prefix) {
			length = len(prefix)
		}
		if length > longest || length == longest && !s.live {
			owner = s
			longest = length
		}
	}
	return owner
}
