package service

import (
	"cmp"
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

// openRun sets up what answers the calls, and returns the handler for each listener.
func (s *Service) openRun(o Options) (handlers []http.Handler, err error) {
	standIns := new(standins.Set)
	if o.Plan && len(o.Upstreams) == 0 {
		if standIns, err = standins.FollowPlan(o.Tape); err != nil {
			return nil, err
		}
	}
	c := &runner.Case{Header: tape.Header{Rules: o.Rules}, Redactor: o.Redactor, Tasks: standIns.Tasks}
	var run *runner.Run
	run, s.link.Link, s.endRun = runner.Attend(c, o.Observe)
	s.proxy = run.Proxy
	switch {
	case len(o.Upstreams) > 0:
		if o.Lasting {
			s.proxy.Log.Observe(s.forgetter())
		}
		s.link.Live = httpproxy.Always(cmp.Or[http.RoundTripper](o.transport, httpproxy.Live()))
		for _, upstream := range o.Upstreams {
			handlers = append(handlers, under(upstream, s.link.Handler(upstream)))
		}
		return handlers, nil
	case o.Plan:
		s.proxy.Upstream, err = standIns.Upstream(run)
		return []http.Handler{s.byPath(standIns.Events)}, err
	}
	s.proxy.Upstream, err = standin.NewPlayer(o.Tape.Events, o.Rules, standin.Playing{Paced: o.Paced, Again: true})
	return []http.Handler{s.byPath(o.Tape.Events)}, err
}

// forgetter returns an observer that makes the proxy forget, whenever it may have learned much from models and MCP.
func (s *Service) forgetter() func(*event.Event) {
	const perCall, enough = 2 << 10, 32 << 20
	learned := 0
	return func(e *event.Event) {
		if e.Request != nil && e.Request.Wire != "" {
			learned += perCall + len(e.Request.Body)
		} else if e.Reply != nil && e.Reply.Answer != nil {
			learned += len(e.Reply.Answer.Text)
		}
		if learned > enough {
			learned = 0
			go s.proxy.Forget() // an observer holds the log's lock, and must take no other
		}
	}
}

// under puts the upstream's own path in front of each request's.
func under(upstream *url.URL, next http.Handler) http.Handler {
	prefix, escaped := strings.TrimSuffix(upstream.Path, "/"), strings.TrimSuffix(upstream.EscapedPath(), "/")
	if prefix == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.URL.RawPath = prefix+r.URL.Path, escaped+r.URL.EscapedPath()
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
