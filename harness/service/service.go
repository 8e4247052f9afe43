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

// ToxiproxyName is the proxy whose toxics apply to the service's own listener.
const ToxiproxyName = "mishap"

// Options configure a [Service].
type Options struct {
	// Calls is where the agent connects, and API where faults are set.
	Calls, API net.Listener
	// Upstream is the real service. Without it, Tape answers.
	Upstream *url.URL
	Tape     *tape.Tape
	// Plan answers from stand-ins that follow the tape's plan, instead of its exact replies.
	Plan  bool
	Paced bool

	Rules    tape.Rules
	Redactor *redact.Redactor
	// Observe is given each event.
	Observe func(*event.Event)
}

// A Service is a running proxy.
type Service struct {
	proxy     *proxy.Proxy
	link      httpproxy.Link
	endRun    func()
	toxiproxy *tcp.Server
	detour    *tcp.Detour
	// direct serves the connections that skip Toxiproxy.
	direct  *http.Server
	servers []*http.Server
}

// Start begins to serve.
func Start(o Options) (*Service, error) {
	s := &Service{toxiproxy: tcp.NewServer()}
	calls, err := s.openRun(o)
	if err != nil {
		return nil, err
	}
	behind, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if _, err := s.toxiproxy.Add(ToxiproxyName, behind.Addr().String()); err != nil {
		return nil, errors.Join(err, behind.Close())
	}
	s.detour = &tcp.Detour{Listener: o.Calls, Server: s.toxiproxy, Name: ToxiproxyName}
	s.direct = s.serve(s.detour, calls)
	s.serve(behind, calls)
	s.serve(o.API, s.api())
	return s, nil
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
