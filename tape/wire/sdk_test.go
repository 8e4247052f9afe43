package wire_test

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
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// seen is what a client in examples/sdk-clients reports.
type seen struct {
	Text, Finish   string
	Calls          []seenCall
	Error, Message string
	Status         int
	Waits          []float64
}

type seenCall struct {
	Name      string
	Arguments map[string]any
}

// An sdkCase is one use of an SDK against one server.
type sdkCase struct {
	Mode    string `json:"mode"`
	URL     string `json:"url"`
	Retries int    `json:"retries"`
	name    string
	serve   func(body []byte, url string) wire.Response
	check   func(*testing.T, seen)
}

// A client is a script's mode, with its SDK's words for a finish.
type client struct {
	script, mode        string
	calls, stop, length string
	// inStream is the error that an error event raises, and unfinished the
	// error or else the finish that a cut stream gives.
	inStream, unfinished string
	classes              bool // errors are named for their status
	waits                bool // Retry-After is obeyed
}

var clients = []client{
	{"openai", "chat", "tool_calls", "stop", "length", "APIError", "OpenAIError", true, true},
	{"openai", "responses", "completed", "completed", "incomplete", "APIError", "in_progress", true, true},
	{"anthropic", "messages", "tool_use", "end_turn", "max_tokens", "APIError", "AnthropicError", true, true},
	{"gemini", "generate", "STOP", "STOP", "MAX_TOKENS", "ApiError", "", false, false},
	{"vercel", "chat", "tool-calls", "stop", "length", "Object", "other", false, true},
	{"vercel", "responses", "tool-calls", "stop", "length", "Object", "other", false, true},
	{"langchain", "chat", "tool_calls", "stop", "length", "APIError", "undefined", false, false},
	{"langchain", "responses", "completed", "completed", "incomplete", "APIError", "undefined", false, false},
}

func TestSDKsReadWhatIsEncoded(t *testing.T) {
	scripts := map[string][]sdkCase{}
	for _, c := range clients {
		scripts[c.script] = slices.Concat(scripts[c.script], c.answerCases(t), c.failureCases(t), c.loopCases(t))
	}
	for script, cases := range scripts {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			runSDK(t, script, cases)
		})
	}
}

const said = "Refunding “A100” <now> & \"then\"\nmore 💸."

var refunds = event.Answer{Finish: event.FinishStop, Text: said, Input: 12, Output: 34, Calls: []event.ToolCall{
	{Name: "refund", Arguments: `{"order":"A100","amount":49.99}`}, {Name: "refund", Arguments: `{}`},
}}

func (c client) answerCases(t *testing.T) (cases []sdkCase) {
	calls := []seenCall{{"refund", map[string]any{"order": "A100", "amount": 49.99}}, {"refund", map[string]any{}}}
	add := func(mode, name string, answer event.Answer, check func(*testing.T, seen)) {
		cases = append(cases, sdkCase{Mode: mode, name: name, check: check, serve: model(t, func(request *wire.Request) wire.Response {
			return encode(t, request, withIDs(request, answer, 1))
		})})
	}
	for _, mode := range []string{c.mode, c.mode + "-stream"} {
		add(mode, "text and calls", refunds, sees(seen{Text: said, Calls: calls, Finish: c.calls}))
		add(mode, "calls", event.Answer{Finish: event.FinishStop, Calls: refunds.Calls}, sees(seen{Calls: calls, Finish: c.calls}))
		add(mode, "text", event.Answer{Finish: event.FinishStop, Text: said}, sees(seen{Text: said, Finish: c.stop}))
		add(mode, "empty", event.Answer{Finish: event.FinishStop}, sees(seen{Finish: c.stop}))
		add(mode, "length", event.Answer{Finish: event.FinishLength, Text: said}, sees(seen{Text: said, Finish: c.length}))
	}
	add(c.mode+"-stream", "error event", event.Answer{Finish: event.FinishError, Text: said}, func(t *testing.T, got seen) {
		if got.Error != c.inStream {
			t.Errorf("got %+v, want the error %s", got, c.inStream)
		}
	})
	add(c.mode+"-stream", "unfinished", event.Answer{Text: said}, func(t *testing.T, got seen) {
		if got.Error+got.Finish != c.unfinished || got.Error == "" && got.Text != said {
			t.Errorf("got %+v, want %q", got, c.unfinished)
		}
	})
	return cases
}

func (c client) failureCases(t *testing.T) (cases []sdkCase) {
	classes := map[wire.Problem]string{
		wire.RateLimited: "RateLimitError", wire.QuotaExhausted: "RateLimitError", wire.Overloaded: "InternalServerError",
		wire.ContextOverflow: "BadRequestError", wire.Unauthorized: "AuthenticationError",
		wire.BadRequest: "BadRequestError", wire.ServerError: "InternalServerError",
	}
	if c.script == "anthropic" {
		classes[wire.QuotaExhausted], classes[wire.Overloaded] = "EnforcedSpendLimitReachedError", "OverloadedError"
	}
	for _, mode := range []string{c.mode, c.mode + "-stream"} {
		for problem, class := range classes {
			sent := make(chan wire.Response, 1)
			cases = append(cases, sdkCase{Mode: mode, name: string(problem), serve: model(t, func(request *wire.Request) wire.Response {
				response := request.Codec.(wire.Encoder).EncodeFailure(request, wire.Failure{Problem: problem})
				sent <- response
				return response
			}), check: func(t *testing.T, got seen) {
				var body struct{ Error struct{ Message string } }
				if len(sent) == 0 {
					t.Fatalf("no call was made: %+v", got)
				}
				response := <-sent
				if err := json.Unmarshal(bodyOf(response), &body); err != nil {
					t.Fatal(err)
				}
				// LangChain wraps some errors in its own, which have no status.
				if !strings.Contains(got.Message, body.Error.Message) || c.classes && got.Error != class ||
					got.Status != response.Status && c.script != "langchain" {
					t.Errorf("got %+v, want %s %d %q", got, class, response.Status, body.Error.Message)
				}
			}})
		}
	}
	if c.waits {
		cases = append(cases, c.waitCase(t, wire.WaitSeconds), c.waitCase(t, wire.WaitDate))
	}
	return cases
}

func (c client) waitCase(t *testing.T, form wire.WaitForm) sdkCase {
	refused := make(chan struct{}, 1)
	return sdkCase{Mode: c.mode, Retries: 1, name: "wait in " + string(form), serve: model(t, func(request *wire.Request) wire.Response {
		select {
		case refused <- struct{}{}:
			return request.Codec.(wire.Encoder).EncodeFailure(request, wire.Failure{Problem: wire.RateLimited, Wait: 45 * time.Second, Form: form, Now: time.Now()})
		default:
			return encode(t, request, withIDs(request, refunds, 1))
		}
	}), check: func(t *testing.T, got seen) {
		// The client notes only waits of 30 to 50 s; a date's depends on the clock.
		if len(got.Waits) != 1 || form == wire.WaitSeconds && got.Waits[0] != 45_000 || got.Text != said {
			t.Errorf("got %+v, want an answer after one wait of 45 s", got)
		}
	}}
}

// loopCases has the SDK answer the calls, leaving to the server what history it can.
func (c client) loopCases(t *testing.T) []sdkCase {
	if c.mode == "chat" || c.script == "langchain" {
		return nil
	}
	var threads wire.Threads
	want := seen{Text: "true 3 &{2 [] [] [] []}", Finish: c.stop}
	if c.script == "anthropic" || c.script == "vercel" {
		want.Text += " refund"
	}
	return []sdkCase{{Mode: c.mode + "-loop", name: "history", check: sees(want), serve: model(t, func(request *wire.Request) wire.Response {
		resolved, answer := threads.Resolve(request), withIDs(request, refunds, 1)
		if len(request.Messages) > 1 || !resolved {
			text := fmt.Sprint(resolved, len(request.Messages), request.History())
			for _, tool := range request.Tools {
				text += " " + tool.Name
			}
			answer = withIDs(request, event.Answer{Finish: event.FinishStop, Text: text}, 2)
		}
		threads.Remember(request, answer)
		return encode(t, request, answer)
	})}}
}

func TestMCPSDKReadsWhatIsEncoded(t *testing.T) {
	call := func(name string, want seen, respond func(wire.MCPMessage) wire.Response) sdkCase {
		return sdkCase{Mode: "call", name: name, check: sees(want), serve: func(body []byte, _ string) wire.Response {
			message, ok := wire.DecodeMCP(body)
			switch {
			case !ok:
				return wire.Response{Status: http.StatusMethodNotAllowed}
			case message.ID == "":
				return wire.Response{Status: http.StatusAccepted}
			case message.Method == "initialize":
				return wire.EncodeMCPRaw(message.ID, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}`)
			case message.Method == "tools/list":
				return wire.EncodeMCPRaw(message.ID, `{"tools":[{"name":"refund","inputSchema":{"type":"object"}}]}`)
			}
			return respond(message)
		}}
	}
	runSDK(t, "mcp", []sdkCase{
		call("result", seen{Text: `refund{"order":"A100"}`, Finish: "ok"}, func(m wire.MCPMessage) wire.Response {
			return wire.EncodeMCPResult(m.ID, m.Tool+m.Arguments, false)
		}),
		call("failed tool", seen{Text: said, Finish: "error"}, func(m wire.MCPMessage) wire.Response {
			return wire.EncodeMCPResult(m.ID, said, true)
		}),
		call("error", seen{Error: "McpError", Message: "MCP error -32602: no such tool"}, func(m wire.MCPMessage) wire.Response {
			return wire.EncodeMCPError(m.ID, -32602, "no such tool")
		}),
		call("replayed stream", seen{Text: "done", Finish: "ok"}, func(m wire.MCPMessage) wire.Response {
			recorded := sse(string(bodyOf(wire.EncodeMCPResult(`"old"`, "done", false))))
			return wire.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Chunks: [][]byte{wire.ReplaceMCPID([]byte(recorded), m.ID)}}
		}),
	})
}

func sees(want seen) func(*testing.T, seen) {
	return func(t *testing.T, got seen) {
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}
}

func model(t *testing.T, respond func(*wire.Request) wire.Response) func([]byte, string) wire.Response {
	return func(body []byte, url string) wire.Response {
		request, ok := wire.Recognize(url, body)
		if !ok {
			t.Errorf("not recognised: %s %s", url, body)
			return wire.Response{Status: http.StatusNotFound}
		}
		return respond(request)
	}
}

func runSDK(t *testing.T, script string, cases []sdkCase) {
	_, noNode := exec.LookPath("node")
	_, noSDKs := os.Stat("../../examples/node_modules")
	if noNode != nil || noSDKs != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("needs Node, and npm ci in examples")
		}
		t.Skip("needs Node, and npm ci in examples")
	}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	for i := range cases {
		cases[i].URL = fmt.Sprintf("%s/%d/v1", server.URL, i)
		mux.HandleFunc(fmt.Sprintf("/%d/", i), func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			response := cases[i].serve(body, r.URL.String())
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
	input, _ := json.Marshal(cases)
	var stderr bytes.Buffer
	node := exec.CommandContext(t.Context(), "node", "../../examples/sdk-clients/"+script+".mjs")
	// No proxy, key or tracing setting of the developer's may reach the SDKs.
	node.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	node.Stdin, node.Stderr = bytes.NewReader(input), &stderr
	output, err := node.Output()
	var results []seen
	if err != nil || json.Unmarshal(output, &results) != nil || len(results) != len(cases) {
		t.Fatalf("%v\n%s\n%s", err, output, &stderr)
	}
	for i, c := range cases {
		t.Run(c.Mode+"/"+c.name, func(t *testing.T) { c.check(t, results[i]) })
	}
}
