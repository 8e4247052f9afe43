package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/harness/search"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// self is this test binary, which also plays mishap and a Go agent.
var self, _ = os.Executable()

func TestMain(m *testing.M) {
	if handled, code := Internal(os.Args[1:]); handled {
		os.Exit(code)
	}
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	// Every TLS test server has the same certificate.
	server := httptest.NewTLSServer(nil)
	liveTransport().TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	server.Close()
	os.Exit(m.Run())
}

var roles = map[string]func(args []string) error{
	"get": func(args []string) error {
		response, err := http.Get(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		_, err = io.Copy(os.Stdout, response.Body)
		return err
	},
	"panic": func([]string) error { panic("out of stock") },
	"record": func(args []string) error {
		_, err := Record(context.Background(), args[0], tape.Rules{}, Options{Argv: args[1:]}, os.Stdout, os.Stderr)
		return err
	},
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// needOwnNetwork is for agents that name a host which is not the test's own.
// Should the sandbox fail, there must be no network for them to reach.
func needOwnNetwork(t *testing.T) {
	t.Helper()
	interfaces, _ := net.Interfaces() // none known is none to trust
	leadsOut := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	if !reaper.CanIsolate() && (len(interfaces) == 0 || slices.ContainsFunc(interfaces, leadsOut)) {
		t.Skip("this user cannot make a network namespace")
	}
}

func shell(script string) []string { return []string{"sh", "-c", script} }

// A shop is a real service that says what it was asked.
type shop struct {
	*httptest.Server
	hits atomic.Int32
}

func newShop(t *testing.T, start func(http.Handler) *httptest.Server) *shop {
	s := &shop{}
	s.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		_, _ = fmt.Fprintf(w, "real %q\n", r.URL.Path)
	}))
	t.Cleanup(s.Close)
	return s
}

// echo is a stand-in that answers each call with its URL.
type echo struct{}

func (echo) Locate(call *upstream.Call) { call.Request.Step = call.Request.Name }

func (echo) Serve(call *upstream.Call) upstream.Response {
	return upstream.Response{Reply: event.Reply{Status: http.StatusOK, Chunks: []event.Chunk{{Data: []byte(call.Request.URL + "\n")}}}}
}

// shopHeader gives an agent SHOP_URL.
var shopHeader = tape.Header{Services: []tape.Service{{Variable: "SHOP_URL", URL: "https://shop.test"}}}

func record(t *testing.T, o Options) (*tape.Tape, string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	recorded, err := Record(t.Context(), filepath.Join(t.TempDir(), "agent.tape"), tape.Rules{}, o, &stdout, &stderr)
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return recorded.Tape, stdout.String()
}

// events are those of one offline run.
type events []*event.Event

func play(t *testing.T, o Options, faults ...fault.Rule) events {
	t.Helper()
	return playWith(t, shopHeader, o, faults...)
}

func playWith(t *testing.T, header tape.Header, o Options, faults ...fault.Rule) events {
	t.Helper()
	return playAgainst(t, &standins.Set{Header: header, Upstream: func(*runner.Run) (proxy.Upstream, error) { return echo{}, nil }}, o, faults...)
}

func playAgainst(t *testing.T, standIns *standins.Set, o Options, faults ...fault.Rule) (seen events) {
	t.Helper()
	c, err := Case("test", standIns.Header, func(run *runner.Run) (proxy.Upstream, error) {
		seen = nil
		run.Proxy.Log.Observe(func(e *event.Event) { seen = append(seen, e) })
		return standIns.Upstream(run)
	}, o)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	scenario := &scenarios.Scenario{Version: scenarios.Version, ID: "test", Model: event.Retries, Faults: faults}
	if _, err := (&search.Suite{CaseSet: runner.CaseSet{Cases: []runner.Case{c}}}).Replay(t.Context(), &c, scenario); err != nil {
		t.Fatal(err)
	}
	return seen
}

func (all events) of(kind event.Kind) (some events) {
	for _, e := range all {
		if e.Kind == kind {
			some = append(some, e)
		}
	}
	return some
}

func (all events) doubts() (text string) {
	for _, e := range all.of(event.KindDoubt) {
		text += e.Doubt.Reason + "\n"
	}
	return text
}

// exit is the last start's.
func (all events) exit(t *testing.T) *event.Exit {
	t.Helper()
	exits := all.of(event.KindExit)
	if len(exits) == 0 {
		t.Fatalf("the agent never ran: %s", all.doubts())
	}
	return exits[len(exits)-1].Exit
}

// output is that of a last start which succeeded, in a run without doubts.
func (all events) output(t *testing.T) string {
	t.Helper()
	exit := all.exit(t)
	if exit.Code != 0 || all.doubts() != "" {
		t.Fatalf("exit %+v\n%s", *exit, all.doubts())
	}
	return strings.TrimSpace(exit.Stdout)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q does not contain %q", text, part)
	}
}

// codes lists each doubt's code and subject.
func (all events) codes() string {
	var codes []string
	for _, e := range all.of(event.KindDoubt) {
		codes = append(codes, strings.TrimSpace(string(e.Doubt.Code)+" "+e.Doubt.Subject))
	}
	return strings.Join(codes, ", ")
}
