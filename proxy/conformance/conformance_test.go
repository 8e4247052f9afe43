package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/tape/wire"
)

// A row is one use of an SDK against a server of its own.
type row struct {
	Client  string `json:"client"` // CLIENT.mjs in examples/sdk-clients, or CLIENT_client.py in testdata/python
	Mode    string `json:"mode"`   // a function of that client
	URL     string `json:"url"`
	Retries int    `json:"retries"`

	language language
	name     string
	serve    func(request *http.Request, body []byte) wire.Response
	handler  http.Handler // in place of serve; it gets the path from /v1 on
	check    func(*testing.T, seen)
}

// seen is what a client reports.
type seen struct {
	Text, Reasoning, Finish string
	Calls                   []seenCall
	Kinds                   []string // of the items, on a wire that has them

	Error, Message string
	Status         int
	Invalid        bool // the error is that the SDK could not read the reply
	Waits          []float64
}

type seenCall struct {
	Name      string
	Arguments any // text, if they are not JSON
}

type language string

const (
	node   language = "node"
	python language = "python"
)

func TestSDKsAcceptEveryReply(t *testing.T) {
	table := slices.Concat(answerRows(t), failureRows(t), loopRows(t), storedRows(t), mcpRows(t))
	for _, language := range []language{node, python} {
		rows := slices.DeleteFunc(slices.Clone(table), func(r row) bool { return r.language != language })
		t.Run(string(language), func(t *testing.T) {
			t.Parallel()
			results := play(t, language.command(t), rows)
			for i, r := range rows {
				t.Run(r.Client+"/"+r.Mode+"/"+r.name, func(t *testing.T) { r.check(t, results[i]) })
			}
		})
	}
}

// pythonVariable names a Python that has testdata/python/requirements.txt.
const pythonVariable = "MISHAP_TEST_SDK_PYTHON"

// command starts the one process that plays all of a language's rows.
func (l language) command(t *testing.T) *exec.Cmd {
	need := func(found bool, what string) {
		if !found && os.Getenv("CI") == "true" {
			t.Fatal("needs " + what)
		} else if !found {
			t.Skip("needs " + what)
		}
	}
	if l == python {
		program := os.Getenv(pythonVariable)
		need(program != "", pythonVariable+" to name a Python that has testdata/python/requirements.txt")
		return exec.CommandContext(t.Context(), program, "-B", "testdata/python/main.py")
	}
	_, noNode := exec.LookPath("node")
	_, noSDKs := os.Stat("../../examples/node_modules")
	need(noNode == nil && noSDKs == nil, "Node, and npm ci in examples")
	return exec.CommandContext(t.Context(), "node", "../../examples/sdk-clients/main.mjs")
}

func play(t *testing.T, command *exec.Cmd, rows []row) (results []seen) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	for i := range rows {
		rows[i].URL = fmt.Sprintf("%s/%d/v1", server.URL, i)
		if rows[i].handler != nil {
			mux.Handle(fmt.Sprintf("/%d/", i), http.StripPrefix(fmt.Sprintf("/%d", i), rows[i].handler))
			continue
		}
		mux.HandleFunc(fmt.Sprintf("/%d/", i), func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			response := rows[i].serve(r, body)
			for name, values := range response.Header {
				w.Header()[name] = values
			}
			w.WriteHeader(response.Status)
			for _, chunk := range response.Chunks {
				_, _ = w.Write(chunk) // a client may leave early
				w.(http.Flusher).Flush()
			}
		})
	}
	input, _ := json.Marshal(rows)
	var stderr bytes.Buffer
	// No proxy, key, profile or tracing setting of the developer's may reach the SDKs.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil || json.Unmarshal(output, &results) != nil || len(results) != len(rows) {
		t.Fatalf("%v\n%s\n%s", err, output, &stderr)
	}
	return results
}

// sees checks all that a client reports, but for the kinds of item.
func sees(want seen) func(*testing.T, seen) {
	return func(t *testing.T, got seen) {
		got.Kinds = nil
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}
}

// always serves one reply.
func always(response wire.Response) func(*http.Request, []byte) wire.Response {
	return func(*http.Request, []byte) wire.Response { return response }
}

func bodyOf(response wire.Response) []byte { return bytes.Join(response.Chunks, nil) }
