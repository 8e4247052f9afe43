package service

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/mishap-dev/mishap/fixtures/standin"
	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// openRun sets up what answers the calls, and returns the handler that takes them.
func (s *Service) openRun(o Options) (_ http.Handler, err error) {
	standIns := new(standins.Set)
	if o.Plan && o.Upstream == nil {
		if standIns, err = standins.FollowPlan(o.Tape); err != nil {
			return nil, err
		}
	}
	c := &runner.Case{Header: tape.Header{Rules: o.Rules}, Redactor: o.Redactor, Tasks: standIns.Tasks}
	var run *runner.Run
	run, s.link.Link, s.endRun = runner.Attend(c, o.Observe)
	s.proxy = run.Proxy
	switch {
	case o.Upstream != nil:
		s.link.Live = httpproxy.Always(httpproxy.Live())
		return under(o.Upstream, s.link.Handler(o.Upstream)), nil
	case o.Plan:
		s.proxy.Upstream, err = standIns.Upstream(run)
		return s.byPath(standIns.Events), err
	}
	s.proxy.Upstream, err = standin.NewPlayer(o.Tape.Events, o.Rules, standin.Playing{Paced: o.Paced, Again: true})
	return s.byPath(o.Tape.Events), err
}

// under puts the upstream's own path in front of each request's.
func under(upstream *url.URL, next http.Handler) http.Handler {
	prefix, escaped := strings.TrimSuffix(upstream.Path, "/"), strings.TrimSuffix(upstream.EscapedPath(), "/")
	if prefix == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = prefix + r.URL.Path
		r.URL.RawPath = escaped + r.URL.EscapedPath()
		next.ServeHTTP(w, r)
	})
}

// byPath lets one listener stand for every service on a tape: a request goes to
// the one that has its path or, failing that, its first segment.
func (s *Service) byPath(events []event.Event) http.Handler {
	handlers := map[string]http.Handler{}
	byOrigin := map[string]http.Handler{}
	for _, e := range events {
		if e.Request == nil {
			continue
		}
		recorded, err := url.Parse(e.Request.URL)
		if err != nil {
			continue // no request can ask for it
		}
		origin := recorded.Scheme + recorded.Host
		if byOrigin[origin] == nil {
			byOrigin[origin] = s.link.Handler(recorded)
		}
		for _, key := range []string{recorded.Path, firstSegment(recorded.Path), ""} {
			if handlers[key] == nil {
				handlers[key] = byOrigin[origin]
			}
		}
	}
	forward := s.link.Handler(nil)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler := forward
		if !r.URL.IsAbs() {
			for _, key := range []string{"", firstSegment(r.URL.Path), r.URL.Path} {
				if handlers[key] != nil {
					handler = handlers[key]
				}
			}
		}
		handler.ServeHTTP(w, r)
	})
}

func firstSegment(path string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return segment
}
