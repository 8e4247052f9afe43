package httpproxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// liveRig is a rig in front of a real HTTP/2 server, reached over sockets.
func liveRig(t *testing.T, o proxy.Options, handler http.HandlerFunc, rules ...fault.Rule) *rig {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	transport := Live()
	transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	t.Cleanup(transport.CloseIdleConnections)

	r := newRig(t, o, rules...)
	r.Upstream, r.base = nil, server.URL
	r.link.Live = Always(transport)
	return r.overSockets(t)
}

func TestCompressedRepliesAreTapedAsText(t *testing.T) {
	for encoding, compress := range map[string]func(io.Writer) io.WriteCloser{
		"gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":   func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd": func(w io.Writer) io.WriteCloser { encoder, _ := zstd.NewWriter(w); return encoder },
	} {
		r := liveRig(t, proxy.Options{}, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			out := compress(w)
			fmt.Fprint(out, r.Proto)
			_ = out.Close()
		})
		if got := r.refund(t.Context()); got.Body != "HTTP/2.0" || string(r.exchanges()[0].Reply.Body()) != got.Body || r.effects() != 1 {
			t.Errorf("%s: the agent saw %+v, and the tape has %q", encoding, got, r.exchanges()[0].Reply.Body())
		}
	}
}

func TestAStreamIsPassedOnChunkForChunk(t *testing.T) {
	next := make(chan struct{})
	r := liveRig(t, proxy.Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintf(w, "data: %d\n", i)
			w.(http.Flusher).Flush()
			<-next // the agent has this one before there is another
		}
	})
	response, err := r.client.Get(r.base + "/feed")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		next <- struct{}{}
	}
	if reply := r.exchanges()[0].Reply; len(reply.Chunks) != 3 || reply.End != event.Whole {
		t.Errorf("got %+v", reply)
	}
}

func TestOnlyTheRealServiceSeesTheKey(t *testing.T) {
	const key = "sk-live-4f9a8b7c6d5e4f3a2b1c0d9e"
	redactor, err := redact.New(tape.Rules{}, []string{"SHOP_API_KEY=" + key})
	if err != nil {
		t.Fatal(err)
	}
	r := liveRig(t, proxy.Options{Redactor: redactor}, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	got := r.do(t.Context(), http.MethodPost, "/echo", `{"note":"`+key+`"}`)
	path := filepath.Join(t.TempDir(), "echo.tape")
	if err := tape.WriteFile(path, &tape.Tape{Header: tape.Header{Source: tape.Recorded}, Events: r.events}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	written := string(data)
	if !strings.Contains(got.Body, key) || strings.Contains(written, key) || !strings.Contains(written, "note") {
		t.Errorf("the agent saw %q; the tape is\n%s", got.Body, written)
	}
}

func TestALostReplyOfARealServiceStillCounts(t *testing.T) {
	var served atomic.Int32
	r := liveRig(t, proxy.Options{}, func(http.ResponseWriter, *http.Request) { served.Add(1) }, how("lose-reply", ""))
	if got := r.refund(t.Context()); !got.Broken || served.Load() != 1 || r.effects() != 1 {
		t.Errorf("the agent saw %+v; %d served, %d effects", got, served.Load(), r.effects())
	}
}

func TestWebSocketsAreRefusedByName(t *testing.T) {
	r := newRig(t, proxy.Options{}).overSockets(t)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, r.base+"/realtime", nil)
	request.Header.Set("Upgrade", "websocket")
	response, err := r.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if doubt := r.events[0].Doubt; response.StatusCode != http.StatusNotImplemented || !strings.Contains(doubt.Reason, "WebSocket") {
		t.Errorf("got %d and %+v", response.StatusCode, doubt)
	}
}

func TestAWebSocketToResponsesIsSentToHTTP(t *testing.T) {
	r := newRig(t, proxy.Options{}).overSockets(t)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, r.base+"/v1/responses", nil)
	request.Header.Set("Upgrade", "websocket")
	response, err := r.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusUpgradeRequired || len(r.events) > 0 {
		t.Errorf("got %d and %+v", response.StatusCode, r.events)
	}
}

func TestAReplyThatTheAgentLeavesIsWholeOnlyIfItsDocumentIs(t *testing.T) {
	for sent, want := range map[string]event.Ending{`{"id":"re_1"}`: event.Whole, `{"id":"re_1"`: event.Abandoned} {
		r := liveRig(t, proxy.Options{}, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, sent)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, r.base+"/orders/1", nil)
		response, err := (&Link{Link: r.Connect(2, "", nil), Live: r.link.Live}).RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.ReadFull(response.Body, make([]byte, len(sent)))
		_ = response.Body.Close()
		if got := r.exchanges()[0].Reply.End; got != want {
			t.Errorf("%s ended %s, want %s", sent, got, want)
		}
	}
}
