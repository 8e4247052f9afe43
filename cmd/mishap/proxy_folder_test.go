package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

// A flightRecorder is `mishap proxy -o flight/` as a process.
type flightRecorder struct {
	URL, API string
	command  *exec.Cmd
	log      *bufio.Scanner
}

func startFlightRecorder(t *testing.T, dir, upstream string) *flightRecorder {
	t.Helper()
	command := exec.CommandContext(t.Context(), "mishap", "proxy", "--json", "-o", "flight/", "--settle", "1s",
		"--api", ":0", "--listen", ":0", "--upstream", "SHOP_URL="+upstream)
	command.Dir = dir
	stdout, _ := command.StdoutPipe()
	stderr, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	r := &flightRecorder{command: command, log: bufio.NewScanner(stderr)}
	t.Cleanup(r.kill)
	if err := json.NewDecoder(stdout).Decode(r); err != nil {
		said, _ := io.ReadAll(stderr)
		t.Fatalf("%v\n%s", err, said)
	}
	return r
}

func (r *flightRecorder) kill() {
	_ = r.command.Process.Kill()
	_ = r.command.Wait()
}

// await returns the next line of the log that holds the text.
func (r *flightRecorder) await(t *testing.T, text string) string {
	t.Helper()
	for r.log.Scan() {
		if strings.Contains(r.log.Text(), text) {
			return r.log.Text()
		}
	}
	t.Fatalf("the recorder ended without saying %q", text)
	return ""
}

func fetch(t *testing.T, method, address, body string, header http.Header) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

func TestTheFlightRecorderKeepsABrokenTaskThroughAKill(t *testing.T) {
	t.Parallel()
	const secret = "tok-8f3a91c27d6e5b40aa71"
	var calls atomic.Int32
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusGatewayTimeout)
		}
		_, _ = io.WriteString(w, `{"id":"re_1"}`)
	}))
	defer shop.Close()
	refund := func(through *flightRecorder, task, order string) {
		fetch(t, "POST", through.URL+"/refunds", `{"order":"`+order+`"}`,
			http.Header{"X-Agent-Run": {task}, "Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}})
	}

	dir := t.TempDir()
	first := startFlightRecorder(t, dir, shop.URL)
	refund(first, "unlucky", "A100")
	refund(first, "lucky", "A200")
	refund(first, "unlucky", "A100")
	first.await(t, "unlucky broke effect-once")
	check := first.await(t, "mishap check flight/kept/")
	const counted = `mishap_tasks_total{verdict="violated"} 1`
	if figures := fetch(t, "GET", first.API+"/metrics", "", http.Header{}); !strings.Contains(figures, counted) {
		t.Errorf("the figures lack %s:\n%s", counted, figures)
	}
	first.kill()

	second := startFlightRecorder(t, dir, shop.URL)
	refund(second, "later", "A300")
	shell(t, dir, 1, check)
	shell(t, dir, 1, "grep -r "+secret+" flight")
}
