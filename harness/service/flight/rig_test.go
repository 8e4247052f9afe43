package flight

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/httpproxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/redact"
)

const apiKey = "sk-test-4f9a1c77d2e04b55a8c3f6e1b2d90a17"

// A rig is a recorder behind a proxy, in virtual time. It is its own upstream, which gives the reply that is set.
type rig struct {
	*testing.T
	*Recorder
	folder  string
	handler http.Handler
	end     func()
	reply   *http.Response

	mu     sync.Mutex
	logged bytes.Buffer
}

func inBubble(t *testing.T, o Options, test func(*rig)) {
	t.Helper()
	o.Folder = cmp.Or(o.Folder, t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, folder: o.Folder}
		o.Log, o.Header.Source = r, tape.Recorded
		var err error
		if o.Redactor, err = redact.New(o.Header.Rules, []string{"OPENAI_API_KEY=" + apiKey}); err != nil {
			t.Fatal(err)
		}
		if r.Recorder, err = Open(o); err != nil {
			t.Fatal(err)
		}
		_, link, end := runner.Attend(&runner.Case{Header: o.Header, Redactor: o.Redactor}, r.Observe)
		r.handler = httpproxy.Link{Link: link, Live: httpproxy.Always(r)}.Handler(nil)
		r.end = sync.OnceFunc(func() {
			end()
			if err := r.Close(); err != nil {
				t.Error(err)
			}
		})
		defer r.end()
		test(r)
	})
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(line)
}

func (r *rig) RoundTrip(*http.Request) (*http.Response, error) { return r.reply, nil }

// call makes one, which gets that status and answer. The header is names and values in turn.
func (r *rig) call(method, url, body string, status int, answer string, header ...string) {
	r.Helper()
	r.reply = &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(answer)), ContentLength: int64(len(answer)),
	}
	if status == http.StatusTooManyRequests {
		r.reply.Header.Set("Retry-After", "30")
	}
	request := httptest.NewRequestWithContext(r.Context(), method, url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+apiKey)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	got := httptest.NewRecorder()
	if r.handler.ServeHTTP(got, request); got.Code != status || got.Body.String() != answer {
		r.Fatalf("%s %s: got %d %.100s", method, url, got.Code, got.Body)
	}
	r.pass(10 * time.Millisecond)
}

// pass lets virtual time go by, and the recorder do all that it can.
func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

const modelURL = "https://model.test/v1/chat/completions"

func opening(order string) string { return `{"role":"user","content":"Refund order ` + order + `"}` }

func toolCall(order string) string {
	return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"call_%[1]s","type":"function",`+
		`"function":{"name":"refund","arguments":"{\"order\":\"%[1]s\"}"}}]}`, order)
}

func question(messages ...string) string {
	return `{"model":"m","messages":[` + strings.Join(messages, ",") + `]}`
}

func completion(message string) string {
	return `{"object":"chat.completion","choices":[{"index":0,"finish_reason":"stop","message":` + message + `}]}`
}

// ask, refund and conclude are the steps of one conversation.
func (r *rig) ask(order string) {
	r.call("POST", modelURL, question(opening(order)), 200, completion(toolCall(order)))
}

func (r *rig) refund(order string, status int) {
	r.call("POST", "https://shop.test/refunds", `{"order":"`+order+`"}`, status, `{}`)
}

func (r *rig) conclude(order string) {
	result := `{"role":"tool","tool_call_id":"call_` + order + `","content":"ok"}`
	r.call("POST", modelURL, question(opening(order), toolCall(order), result), 200,
		completion(`{"role":"assistant","content":"Done."}`))
}

// converse refunds an order, with an attempt for each status.
func (r *rig) converse(order string, statuses ...int) {
	r.ask(order)
	for _, status := range statuses {
		r.refund(order, status)
	}
	r.conclude(order)
}

// fill makes reads that come to so many kilobytes.
func (r *rig) fill(kilobytes int) {
	for i := range kilobytes / 4 {
		r.call("GET", fmt.Sprint("https://stock.test/items/", i), "", 200, `"`+strings.Repeat("in stock ", 444)+`"`)
	}
}

func (r *rig) wantLogged(text string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !strings.Contains(r.logged.String(), text) {
		r.Errorf("the log lacks %q:\n%s", text, &r.logged)
	}
}

func (r *rig) wantFigures(lines ...string) {
	r.Helper()
	got := httptest.NewRecorder()
	r.Metrics().ServeHTTP(got, httptest.NewRequestWithContext(r.Context(), "GET", "/metrics", nil))
	for _, line := range lines {
		if !strings.Contains(got.Body.String(), "\n"+line+"\n") {
			_, own, _ := strings.Cut(got.Body.String(), "# HELP mishap")
			r.Fatalf("the figures lack %q:\n%s", line, own)
		}
	}
}

// A judged tape is what `mishap check` makes of a file.
type judged struct {
	invariants.Judgement
	// calls holds each task's requests, by name.
	calls map[string][]string
}

// tapes judges the tapes that match a pattern in the folder, each of which must be whole.
func (r *rig) tapes(pattern string) (all []judged) {
	r.Helper()
	paths, _ := filepath.Glob(filepath.Join(r.folder, pattern))
	for _, path := range paths {
		read, err := tape.ReadFile(path)
		if err != nil {
			r.Fatal(err)
		}
		judge, calls := invariants.NewJudge(&read.Header), map[string][]string{}
		for e := range read.All() {
			if judge.Observe(e); e.Request != nil {
				calls[e.Task] = append(calls[e.Task], e.Request.Name)
			}
		}
		if last := read.Events[len(read.Events)-1]; last.Kind != "close" {
			r.Errorf("%s ends with a %s", path, last.Kind)
		}
		all = append(all, judged{judge.End(), calls})
	}
	return all
}

// files returns the contents of all files under a folder, by their paths in it.
func files(t *testing.T, folder string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(folder, path))
		all[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func put(t *testing.T, folder, name, text string) {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}
