// Package service runs the proxy on its own, for tests in any language.
package service

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/proxy/tcp"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// ToxiproxyName is the proxy whose toxics apply to the service's first listener. The second has "mishap-2", and so on.
const ToxiproxyName = "mishap"

// Options configure a [Service].
type Options struct {
	// Calls are where the agent connects, and API where faults are set.
	Calls []net.Listener
	API   net.Listener
	// Upstreams are the real services, one for each of Calls. Without any, Tape answers on the only one.
	Upstreams []*url.URL
	Tape      *tape.Tape
	// Plan answers from stand-ins that follow the tape's plan, instead of its exact replies.
	Plan  bool
	Paced bool

	Rules    tape.Rules
	Redactor *redact.Redactor
	// Observe is given each event.
	Observe func(*event.Event)
	// Metrics, if set, is the API's /metrics.
	Metrics http.Handler
	// Lasting means that the service may run for weeks in front of its upstreams, and so must forget.
	Lasting bool

	// transport stands in for the network.
	transport http.RoundTripper
}

// A Service is a running proxy.
type Service struct {
	proxy     *proxy.Proxy
	link      httpproxy.Link
	endRun    func()
	toxiproxy *tcp.Server
	// direct serves the connections that skip Toxiproxy, for each listener.
	direct  map[*tcp.Detour]*http.Server
	servers []*http.Server
}

// Start begins to serve.
func Start(o Options) (*Service, error) {
	s := &Service{toxiproxy: tcp.NewServer(), direct: map[*tcp.Detour]*http.Server{}}
	handlers, err := s.openRun(o)
	if err != nil {
		return nil, err
	}
	for i, calls := range handlers {
		name := ToxiproxyName
		if i > 0 {
			name = fmt.Sprintf("%s-%d", name, i+1)
		}
		if err := s.serveCalls(name, o.Calls[i], calls); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.serve(o.API, s.api(o.Metrics))
	return s, nil
}

func (s *Service) serveCalls(name string, listener net.Listener, calls http.Handler) error {
	behind, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if _, err := s.toxiproxy.Add(name, behind.Addr().String()); err != nil {
		return errors.Join(err, behind.Close())
	}
	detour := &tcp.Detour{Listener: listener, Server: s.toxiproxy, Name: name}
	s.direct[detour] = s.serve(detour, calls)
	s.serve(behind, calls)
	return nil
}

func (s *Service) serve(listener net.Listener, handler http.Handler) *http.Server {
	quiet := log.New(io.Discard, "", 0)
	server := &http.Server{Handler: notForPages(handler), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	s.servers = append(s.servers, server)
	go func() { _ = server.Serve(listener) }() // it ends at Close
	return server
}

// notForPages refuses what a web page can make a browser send: a request from
// another origin, or one to a name that was pointed at this machine.
func notForPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if r.Header["Origin"] != nil || r.Header["Sec-Fetch-Site"] != nil || !tcp.IsLoopback(host) && !r.URL.IsAbs() {
			http.Error(w, fmt.Sprintf("mishap does not serve web pages; call it from a program, at %s",
				r.Context().Value(http.LocalAddrContextKey)), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Close ends open calls, and then the tape.
func (s *Service) Close() error {
	s.endRun()
	var errs []error
	for _, server := range s.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(append(errs, s.toxiproxy.Close())...)
}
