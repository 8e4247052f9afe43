package service

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2/client"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

type running struct {
	*Service
	calls, api string
	served     atomic.Int64
}

func start(t *testing.T, o Options) *running {
	t.Helper()
	r := new(running)
	if o.Tape == nil {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			fmt.Fprint(w, request.URL.Path, " ", r.served.Add(1))
		}))
		t.Cleanup(upstream.Close)
		address, _ := url.Parse(upstream.URL + "/v1")
		o.Upstreams = []*url.URL{address}
	}
	if o.Observe == nil {
		o.Observe = func(*event.Event) {}
	}
	o.Calls, o.API = []net.Listener{listener(t)}, listener(t)
	r.calls, r.api = "http://"+o.Calls[0].Addr().String(), "http://"+o.API.Addr().String()
	var err error
	if r.Service, err = Start(o); err != nil {
		t.Fatal(err)
	}
	return r
}

func listener(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// want makes a request, and checks the start of its status and body, or "broken".
func want(t *testing.T, prefix, method, url, body string, header ...string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if len(header) > 0 {
		if request.Header.Set(header[0], header[1]); header[0] == "Host" {
			request.Host = header[1]
		}
	}
	got := "broken"
	if response, err := http.DefaultClient.Do(request); err == nil {
		defer response.Body.Close()
		if text, err := io.ReadAll(response.Body); err == nil {
			got = fmt.Sprint(response.StatusCode, " ", string(text))
		}
	}
	if !strings.HasPrefix(got, prefix) {
		t.Errorf("%s %s: got %q, want %q", method, url, got, prefix)
	}
}

func TestFaultsAreSetAndClearedAtRunTime(t *testing.T) {
	r := start(t, Options{})
	defer r.Close()
	want(t, `201 {"id":1,`, "POST", r.api+"/faults", `{"fault": "lose-reply", "on": "write", "times": "forever"}`)
	want(t, "200 /v1/orders 1", "GET", r.calls+"/orders", "")
	want(t, "broken", "POST", r.calls+"/refunds", "{}")
	want(t, `200 [{"id":1,"firings":1,"fault":"lose-reply"`, "GET", r.api+"/faults", "")
	want(t, "204", "DELETE", r.api+"/faults/1", "")
	want(t, "404", "DELETE", r.api+"/faults/1", "")
	want(t, "200 /v1/refunds 3", "POST", r.calls+"/refunds", "{}")

	want(t, `400 {"error":"body:1: unknown key \"tims\" (did you mean times?)`, "POST", r.api+"/faults", `{"fault": "hang", "tims": 2}`)
	want(t, `400 {"error":"kill acts on`, "POST", r.api+"/faults", `{"fault": "kill"}`)
}

func TestToxiproxysOwnClient(t *testing.T) {
	r := start(t, Options{})
	defer r.Close()
	client := toxiproxy.NewClient(r.api)
	own, err := client.Proxy(ToxiproxyName)
	if err != nil {
		t.Fatal(err)
	}
	want(t, "200", "POST", r.calls+"/a", "{}") // leaves a connection open
	if _, err := own.AddToxic("short", "limit_data", "downstream", 1, toxiproxy.Attributes{"bytes": 5}); err != nil {
		t.Fatal(err)
	}
	want(t, "broken", "POST", r.calls+"/a", "{}")
	if err := client.ResetState(); err != nil {
		t.Fatal(err)
	}
	want(t, "200", "POST", r.calls+"/a", "{}")

	added, err := client.CreateProxy("database", "", strings.TrimPrefix(r.calls, "http://"))
	if err != nil || !strings.HasPrefix(added.Listen, "127.0.0.1:") {
		t.Fatalf("got %+v, %v", added, err)
	}
	want(t, "200", "POST", "http://"+added.Listen+"/a", "{}")
	if all, err := client.Proxies(); err != nil || len(all) != 2 || all["database"].Listen != added.Listen {
		t.Errorf("the list is %v, %v", all, err)
	}
	if err := added.Disable(); err != nil {
		t.Fatal(err)
	}
	want(t, "broken", "POST", "http://"+added.Listen+"/a", "{}")
}

func TestToxiproxyStaysOnLoopback(t *testing.T) {
	r := start(t, Options{})
	defer r.Close()
	for _, body := range []string{
		`{"name": "a", "listen": "0.0.0.0:0", "upstream": "127.0.0.1:1", "enabled": false}`,
		`{"name": "a", "listen": "127.0.0.1:0", "LISTEN": "0.0.0.0:0", "upstream": "127.0.0.1:1", "enabled": false}`,
	} {
		want(t, "400", "POST", r.api+"/proxies", body)
		want(t, "400", "POST", r.api+"/populate", "["+body+"]")
	}
}

func TestWebPagesCannotDriveIt(t *testing.T) {
	r := start(t, Options{})
	defer r.Close()
	for _, header := range [][]string{{"Origin", "https://page.example"}, {"Sec-Fetch-Site", "cross-site"}, {"Host", "rebound.example"}} {
		want(t, "403", "POST", r.api+"/faults", `{"fault": "hang"}`, header...)
		want(t, "403", "POST", r.calls+"/refunds", "{}", header...)
	}
	if len(r.proxy.Faults.Status()) > 0 || r.served.Load() > 0 {
		t.Error("a page got through")
	}
}

func TestWhatIsRecordedCanBeServed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "staging.tape")
	recordCalls := func(count int) {
		recorder, err := redact.NewRecorder(path, tape.Header{Source: tape.Recorded}, nil)
		if err != nil {
			t.Fatal(err)
		}
		r := start(t, Options{Observe: recorder.Observe})
		for range count {
			want(t, "200", "GET", r.calls+"/orders", "")
		}
		closing := r.Close()
		if _, err := recorder.Finish(); errors.Join(err, closing) != nil {
			t.Fatal(err, closing)
		}
	}
	recordCalls(2)
	recordCalls(0) // must not replace the good tape
	recorded, err := tape.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}

	r := start(t, Options{Tape: recorded})
	defer r.Close()
	for _, reply := range []string{"200 /v1/orders 1", "200 /v1/orders 2", "200 /v1/orders 2"} {
		want(t, reply, "GET", r.calls+"/v1/orders", "")
	}
	want(t, "400", "GET", r.calls+"/v1/customers", "")
}

func TestEachListenerHasItsUpstream(t *testing.T) {
	o := Options{API: listener(t), Observe: func(*event.Event) {}}
	for _, name := range []string{"model", "shop"} {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			fmt.Fprint(w, name, " ", request.RequestURI)
		}))
		defer upstream.Close()
		address, _ := url.Parse(upstream.URL + "/v1")
		o.Calls, o.Upstreams = append(o.Calls, listener(t)), append(o.Upstreams, address)
	}
	s, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	model, shop, api := "http://"+o.Calls[0].Addr().String(), "http://"+o.Calls[1].Addr().String(), o.API.Addr().String()
	want(t, "200", "POST", "http://"+api+"/proxies/mishap-2/toxics", `{"type":"limit_data","attributes":{"bytes":5}}`)
	want(t, "200 model /v1/a%2Fb", "GET", model+"/a%2Fb", "")
	want(t, "broken", "POST", shop+"/a", "{}")
	want(t, "204", "POST", "http://"+api+"/reset", "")
	want(t, "200 shop /v1/a", "GET", shop+"/a", "")
}

func TestForgettingLeavesAnEndedSessionToItsServer(t *testing.T) {
	r := start(t, Options{})
	defer r.Close()
	const ping = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	want(t, "200", "DELETE", r.calls+"/mcp", "", "Mcp-Session-Id", "one")
	want(t, "404", "POST", r.calls+"/mcp", ping, "Mcp-Session-Id", "one")
	r.proxy.Forget()
	want(t, "200", "POST", r.calls+"/mcp", ping, "Mcp-Session-Id", "one")
}
