package process

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// startUpLimit is how long a service may take to listen.
	startUpLimit = time.Minute
	pollInterval = 50 * time.Millisecond
)

// A Request starts a task on a long-running service. A 202 means that the task
// goes on; any other answer, that it has ended.
type Request struct {
	Method  string // POST by default
	Path    string
	Headers map[string]string
	Body    string
}

// A Server is an agent that runs throughout a drill, as one process or several.
type Server struct {
	base   *run
	client *http.Client

	mu sync.Mutex
	// sockets lead to the starts that are listening. They take requests in turn.
	sockets []string
	dials   int
}

func newServer(base *run) *Server {
	s := &Server{base: base}
	base.callers = &callers{dial: s.dial}
	s.client = &http.Client{
		Transport:     base.callers,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return s
}

// A serviceTarget is a user's service, with the request that starts each task.
type serviceTarget struct {
	runner.Service
	runner.Admitter
	base *run
}

func newServiceTarget(of *runner.Run, r *run, standIns runner.Admitter, request *Request) serviceTarget {
	server := newServer(r)
	return serviceTarget{Admitter: standIns, base: r, Service: runner.Service{
		Run: of, Processes: 1,
		Launch: func(start *runner.Start) (event.Exit, error) { return server.Launch(start, nil) },
		Send: func(ctx context.Context, _ event.Cause, tasks []runner.Task) *event.Claim {
			return server.Send(ctx, request.forTask(tasks[0]))
		},
	}}
}

func (s serviceTarget) Stop() { s.base.close() }

// forTask fills in the request's marks.
func (r Request) forTask(task runner.Task) Request {
	marks := marksOf(task)
	filled := Request{Method: r.Method, Path: marks.Replace(r.Path), Body: marks.Replace(r.Body)}
	filled.Headers = map[string]string{proxy.TaskHeader: task.ID}
	for name, value := range r.Headers {
		filled.Headers[http.CanonicalHeaderKey(name)] = marks.Replace(value)
	}
	return filled
}

// Launch runs one process of the service to its end, with more variables.
func (s *Server) Launch(start *runner.Start, env map[string]string) (event.Exit, error) {
	port, err := freePort()
	if err != nil {
		return event.Exit{}, err
	}
	r := s.base.sibling(s.base.with(strings.NewReplacer("{port}", port), environment{"PORT": port}))
	r.scratch = s.base.scratch
	r.forward = &reaper.Forward{Socket: s.base.path(strconv.Itoa(start.Number), "forward.sock"), Port: port}

	// It is killed if it does not listen in time.
	watched := *start
	ctx, giveUp := context.WithCancel(start.Context)
	watched.Context = ctx
	listened := make(chan bool)
	go func() { listened <- s.await(ctx, giveUp, r.forward.Socket) }()
	exit, err := r.launchWith(&watched, env)
	giveUp()
	if !<-listened && err == nil && start.Context.Err() == nil {
		err = fmt.Errorf("the service did not listen on loopback, on the port in PORT or {port}: %s",
			strings.TrimSpace(exit.Stderr))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sockets = slices.DeleteFunc(s.sockets, func(socket string) bool { return socket == r.forward.Socket })
	return exit, err
}

func (s *Server) await(ctx context.Context, giveUp func(), socket string) bool {
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < startUpLimit; time.Sleep(pollInterval) {
		if conn, err := reaper.Dial(ctx, socket); err == nil {
			_ = conn.Close()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.sockets = append(s.sockets, socket)
			return true
		}
	}
	giveUp()
	return false
}

// dial waits for the service to be up, as a queue would.
func (s *Server) dial(ctx context.Context) (*reaper.Conn, error) {
	for ; ctx.Err() == nil; time.Sleep(pollInterval) {
		if socket := s.nextSocket(); socket != "" {
			if conn, err := reaper.Dial(ctx, socket); err == nil {
				return conn, nil
			}
		}
	}
	return nil, ctx.Err()
}

func (s *Server) nextSocket() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sockets) == 0 {
		return ""
	}
	s.dials++
	return s.sockets[s.dials%len(s.sockets)]
}

// Send makes a request, and returns the answer as a claim: nil if the process died first.
func (s *Server) Send(ctx context.Context, r Request) *event.Claim {
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodPost),
		"http://localhost"+r.Path, strings.NewReader(r.Body))
	if err != nil {
		s.base.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
			Code:   event.CodeBadTaskRequest,
			Reason: "the request that starts a task is wrong: " + err.Error(),
			Voids:  true,
		}})
		return &event.Claim{State: event.ClaimFailed}
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	response, err := s.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body) // a streamed answer ends with the task
	}
	if err != nil {
		return nil
	}
	claim := &event.Claim{State: event.ClaimSucceeded, Status: response.StatusCode}
	if claim.Status == http.StatusAccepted {
		claim.State = event.ClaimAccepted
	} else if claim.Status >= http.StatusMultipleChoices {
		claim.State = event.ClaimFailed
	}
	return claim
}

func freePort() (string, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
