package service

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/docker/go-units"

	"github.com/mishap-dev/mishap/harness/service/flight"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/redact"
)

var soakCalls = flag.Int("calls", 0, "the calls that TestTheRecorderStaysFlat makes")

// scripted is an upstream that gives the reply that is set.
type scripted struct {
	status int
	body   string
}

func (s *scripted) RoundTrip(*http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: s.status, Header: header, Body: io.NopCloser(strings.NewReader(s.body))}, nil
}

// converse makes the five calls of a conversation that leaves something in every table: responses that the provider
// holds, an MCP session that ends, and in one of ten a token of its own. One of a hundred refunds twice.
func converse(handler http.Handler, upstream *scripted, n int) {
	call := func(method, path, body string, status int, answer string) {
		fill := strings.NewReplacer("#", fmt.Sprint(1e6+n)).Replace
		*upstream = scripted{status, fill(answer)}
		request, _ := http.NewRequest(method, fill(path), strings.NewReader(fill(body))) //nolint:noctx // It never waits.
		request.Header.Set("Authorization", fmt.Sprintf("Bearer t0k3n%016x", uint64(n/10)*0x9E3779B97F4A7C15))
		if method == http.MethodDelete {
			request.Header.Set("Mcp-Session-Id", fill("session-#"))
		}
		handler.ServeHTTP(httptest.NewRecorder(), request)
	}
	call("POST", "/v1/responses", `{"model":"m","input":"Refund order A#"}`, 200,
		`{"id":"resp_a#","object":"response","status":"completed","output":[{"type":"function_call","id":"fc_#",`+
			`"call_id":"call_#","name":"refund","arguments":"{\"order\":\"A#\"}"}]}`)
	if n%100 == 0 {
		call("POST", "/refunds", `{"order":"A#"}`, 504, `{}`)
	} else {
		call("GET", "/orders/A#", "", 200, `{"order":"A#","state":"returned"}`)
	}
	call("POST", "/refunds", `{"order":"A#"}`, 200, `{"id":"re_#"}`)
	call("POST", "/v1/responses", `{"model":"m","previous_response_id":"resp_a#","input":[`+
		`{"type":"function_call_output","call_id":"call_#","output":"re_#"}]}`, 200,
		`{"id":"resp_b#","object":"response","status":"completed","output":[{"type":"message","id":"msg_#",`+
			`"role":"assistant","content":[{"type":"output_text","text":"Order A# is refunded."}]}]}`)
	call("DELETE", "/mcp", "", 200, "")
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func diskInUse(folder string) (size int64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// TestTheRecorderStaysFlat compares the highest memory of a run's halves, at 50 calls a second of virtual time.
func TestTheRecorderStaysFlat(t *testing.T) {
	if *soakCalls < 200_000 {
		t.Skip("it takes minutes; run it with -calls 200000, or more")
	}
	limits := flight.Limits{Budget: 8 * units.MB, Keep: units.MB}
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		redactor, _ := redact.New(tape.Rules{}, nil)
		recorder, err := flight.Open(flight.Options{
			Folder: folder, Limits: limits, Header: tape.Header{Source: tape.Recorded}, Redactor: redactor, Log: io.Discard,
		})
		if err != nil {
			t.Fatal(err)
		}
		s, upstream := new(Service), new(scripted)
		handlers, _ := s.openRun(Options{
			Upstreams: []*url.URL{{Scheme: "https", Host: "staging.test"}}, Redactor: redactor,
			Observe: recorder.Observe, Lasting: true, transport: upstream,
		})
		var highest [2]int64
		conversations := *soakCalls / 5
		for n := 1; n <= conversations; n++ {
			if converse(handlers[0], upstream, n); n%200 == 0 {
				time.Sleep(20 * time.Second)
			}
			if n%1000 != 0 {
				continue
			}
			heap, disk := heapInUse(), diskInUse(folder)
			half := (n - 1) * 2 / conversations
			if highest[half] = max(highest[half], heap); n%4000 == 0 {
				t.Logf("%7d calls: %.1f MB of heap, %.1f MB on disk", 5*n, float64(heap)/1e6, float64(disk)/1e6)
			}
			if disk > limits.Budget+limits.Keep {
				t.Errorf("%d bytes are on the disk", disk)
			}
		}
		s.endRun()
		figures := httptest.NewRecorder()
		if err := recorder.Close(); err != nil {
			t.Error(err)
		}
		recorder.Metrics().ServeHTTP(figures, httptest.NewRequestWithContext(t.Context(), "GET", "/metrics", nil))
		for _, want := range []string{
			fmt.Sprintf("mishap_tasks_total{verdict=\"violated\"} %d\n", conversations/100), "mishap_calls_missed_total 0\n",
		} {
			if !strings.Contains(figures.Body.String(), want) {
				t.Errorf("the figures lack %s%s", want, figures.Body)
			}
		}
		t.Logf("the highest heap of each half: %.1f and %.1f MB", float64(highest[0])/1e6, float64(highest[1])/1e6)
		if highest[1] > highest[0]*5/4 {
			t.Error("the heap grows")
		}
	})
}
