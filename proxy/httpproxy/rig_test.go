package httpproxy

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const refundArguments = `{"order":"A100","amount":49.99}`

// A rig is a proxy in front of a model that always asks for a refund, and a shop that always makes one.
type rig struct {
	*proxy.Proxy
	link   *Link
	client *http.Client
	base   string

	mu     sync.Mutex
	events []event.Event
	acts   []string
}

func newRig(t *testing.T, o proxy.Options, rules ...fault.Rule) *rig {
	r := &rig{Proxy: proxy.New(o), base: "https://service.example"}
	r.Upstream = r
	r.Log.Observe(func(e *event.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, *e)
	})
	for _, rule := range rules {
		if err := rule.Validate(); err != nil {
			t.Fatal(err)
		}
		r.Faults.Add(fault.Find(rule.Fault).Place(rule))
	}
	r.link = &Link{Link: r.Connect(1, "main", r)}
	r.client = &http.Client{Transport: r.link}
	return r
}

// overSockets moves the rig's client onto a real connection.
func (r *rig) overSockets(t *testing.T) *rig {
	origin, _ := url.Parse(r.base)
	server := httptest.NewServer(r.link.Handler(origin))
	t.Cleanup(server.Close)
	r.client, r.base = server.Client(), server.URL
	return r
}

func (*rig) Locate(call *upstream.Call) {
	if call.Request.Step = call.Request.Name; call.Model != nil {
		call.Request.Aim = event.AimWrite
	}
}

func (*rig) Serve(call *upstream.Call) upstream.Response {
	if call.Model != nil {
		answer := &event.Answer{ID: "a1", Finish: event.FinishStop, Calls: []event.ToolCall{{ID: "c1", Name: "refund", Arguments: refundArguments}}}
		encoded, _ := call.Model.Codec.(wire.Encoder).EncodeAnswer(call.Model, answer)
		return upstream.Response{Reply: upstream.ReplyOf(encoded)}
	}
	response := upstream.Response{Reply: event.Reply{Status: http.StatusCreated, Chunks: []event.Chunk{{Data: []byte(`{"id":"re_1"}`)}}}}
	if call.Request.Writes() {
		response.Outcome.Effect = event.Applied
	}
	return response
}

func (r *rig) act(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acts = append(r.acts, what)
}

func (r *rig) Kill()                   { r.act("kill"); r.link.Sever() }
func (r *rig) Terminate()              { r.act("terminate") }
func (r *rig) Freeze(time.Duration)    { r.act("freeze") }
func (*rig) Excuse(time.Duration)      {}
func (r *rig) Redeliver(time.Duration) { r.act("redeliver") }

func (r *rig) Operate(action, _ string, _ time.Duration) (noticed func() bool) {
	r.act(action)
	return func() bool { return true }
}

// seen is what an agent makes of a call.
type seen struct {
	Status int
	Body   string
	Broken bool
}

func (r *rig) do(ctx context.Context, method, path, body string) seen {
	request, _ := http.NewRequestWithContext(ctx, method, r.base+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return seen{Broken: true}
	}
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	return seen{response.StatusCode, string(got), err != nil}
}

func (r *rig) refund(ctx context.Context) seen {
	return r.do(ctx, http.MethodPost, "/refunds", refundArguments)
}

func (r *rig) exchanges() []event.Exchange {
	r.mu.Lock()
	defer r.mu.Unlock()
	return event.Exchanges(r.events)
}

func (r *rig) effects() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.events {
		if e.Outcome != nil && e.Outcome.Effect == event.Applied {
			count++
		}
	}
	return count
}
