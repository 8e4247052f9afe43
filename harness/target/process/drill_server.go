package process

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/target/process/internal/keeper"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
)

const (
	// startUpLimit is how long a service may take to listen.
	startUpLimit = time.Minute
	knockEvery   = 50 * time.Millisecond
)

// A Request starts a task on a long-running service. A 202 means that the task
// goes on; any other answer, that it has ended.
type Request struct {
	Method  string // POST by default
	Path    string
	Headers map[string]string
	Body    string
}

// A server is an agent that runs throughout a drill.
type server struct {
	runner.Service
	runner.Admitter
	base    *run
	request *Request
	client  *http.Client
	// door is the socket that leads to the start that is listening, if one is.
	door atomic.Pointer[string]
}

func newServer(of *runner.Run, r *run, standIns runner.Admitter, request *Request) *server {
	s := &server{Admitter: standIns, base: r, request: request}
	s.Service = runner.Service{Run: of, Launch: s.launch, Processes: 1, Send: s.send}
	s.client = &http.Client{
		Transport:     &http.Transport{DialContext: s.dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return s
}

func (s *server) Stop() { s.base.close() }

func (s *server) launch(start *runner.Start) (event.Exit, error) {
	port, err := freePort()
	if err != nil {
		return event.Exit{}, err
	}
	r := s.base.beside(s.base.with(strings.NewReplacer("{port}", port), environment{"PORT": port}))
	r.scratch = s.base.scratch
	r.entry = &keeper.Entry{Socket: s.base.path(strconv.Itoa(start.Number), "entry.sock"), Port: port}

	// It is killed if it does not listen in time.
	watched := *start
	ctx, giveUp := context.WithCancel(start.Context)
	watched.Context = ctx
	listened := make(chan bool)
	go func() { listened <- s.await(ctx, giveUp, r.entry.Socket) }()
	exit, err := r.launch(&watched)
	giveUp()
	if !<-listened && err == nil && start.Context.Err() == nil {
		err = fmt.Errorf("the service did not listen on loopback, on the port in PORT or {port}: %s",
			strings.TrimSpace(exit.Stderr))
	}
	s.door.Store(nil)
	return exit, err
}

func (s *server) await(ctx context.Context, giveUp func(), socket string) bool {
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < startUpLimit; time.Sleep(knockEvery) {
		if conn, err := keeper.Enter(ctx, socket); err == nil {
			_ = conn.Close()
			s.door.Store(&socket)
			return true
		}
	}
	giveUp()
	return false
}

// dial waits for the service to be up, as a queue would.
func (s *server) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	for ; ctx.Err() == nil; time.Sleep(knockEvery) {
		if socket := s.door.Load(); socket != nil {
			if conn, err := keeper.Enter(ctx, *socket); err == nil {
				return conn, nil
			}
		}
	}
	return nil, ctx.Err()
}

func (s *server) send(ctx context.Context, _ event.Cause, tasks []runner.Task) *event.Claim {
	marks := marksOf(tasks[0])
	request, err := http.NewRequestWithContext(ctx, cmp.Or(s.request.Method, http.MethodPost),
		"http://localhost"+marks.Replace(s.request.Path), strings.NewReader(marks.Replace(s.request.Body)))
	if err != nil {
		s.base.proxy.Log.Append(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{
			Code:   event.CodeBadTaskRequest,
			Reason: "the request that starts a task is wrong: " + err.Error(),
			Voids:  true,
		}})
		return &event.Claim{State: event.ClaimFailed}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(proxy.TaskHeader, tasks[0].ID)
	for name, value := range s.request.Headers {
		request.Header.Set(name, marks.Replace(value))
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
