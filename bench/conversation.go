package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// A shape is a conversation: the model issues tool calls for some steps, and then answers.
type shape struct {
	Steps, Parallel int
	Result          int // bytes in a tool's result
	Upload          int // bytes that the agent adds to a tool's request
	Events          int // in the last answer
}

type message struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// ServeHTTP is the model and the tool.
func (s shape) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	if r.URL.Path != modelPath {
		var n int
		must(fmt.Sscanf(string(body[:min(len(body), 30)]), `{"order":"A%d`, &n))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"ord_%d","note":"%s"}`, n, prose(n, s.Result))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	step := bytes.Count(body, []byte(`"role":"assistant"`))
	if step == s.Steps {
		for n := range max(s.Events, 1) {
			writeDelta(w, `{"content":"`+prose(n, 5)+`"}`, "null")
		}
		endStream(w, "stop")
		return
	}
	for i := range s.Parallel {
		n := 1000 + step*s.Parallel + i
		writeDelta(w, fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"call_%d","type":"function",`+
			`"function":{"name":"place_order","arguments":"{\"order\":\"A%[2]d\"}"}}]}`, i, n), "null")
	}
	endStream(w, "tool_calls")
}

func writeDelta(w io.Writer, delta, finish string) {
	fmt.Fprintf(w, `data: {"id":"chatcmpl-1","object":"chat.completion.chunk",`+
		`"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`+"\n\n", delta, finish)
}

func endStream(w io.Writer, finish string) {
	writeDelta(w, "{}", `"`+finish+`"`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// converse is the agent. It is as cheap as it can be, and gives up at the first failure.
func (s shape) converse(ctx context.Context, client *http.Client, model, shop string) error {
	post := func(url string, body []byte) ([]byte, error) {
		request := must(http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body)))
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, errors.New(response.Status)
		}
		return io.ReadAll(response.Body)
	}
	history := []byte(`{"model":"gpt-4o-mini","stream":true,` +
		`"tools":[{"type":"function","function":{"name":"place_order"}}],` +
		`"messages":[{"role":"user","content":"Place the orders."}`)
	add := func(m message) { history = append(append(history, ','), must(json.Marshal(m))...) }
	for range s.Steps + 1 {
		stream, err := post(model+"/chat/completions", append(history[:len(history):len(history)], "]}"...))
		if err != nil {
			return err
		}
		calls, err := callsIn(stream)
		if err != nil || len(calls) == 0 {
			return err
		}
		results, errs := make([][]byte, len(calls)), make([]error, len(calls))
		var tools sync.WaitGroup
		for i, call := range calls {
			tools.Go(func() {
				body := strings.TrimSuffix(call.Function.Arguments, "}") + `,"note":"` + prose(i, s.Upload) + `"}`
				results[i], errs[i] = post(shop+toolPath, []byte(body))
			})
		}
		tools.Wait()
		if err := errors.Join(errs...); err != nil {
			return err
		}
		add(message{Role: "assistant", Calls: calls})
		for i, call := range calls {
			add(message{Role: "tool", CallID: call.ID, Content: string(results[i])})
		}
	}
	return errors.New("too many steps")
}

// callsIn reads the tool calls of a whole stream.
func callsIn(stream []byte) (calls []toolCall, err error) {
	if !bytes.HasSuffix(stream, []byte("[DONE]\n\n")) {
		return nil, io.ErrUnexpectedEOF
	}
	for lines := bufio.NewScanner(bytes.NewReader(stream)); lines.Scan(); {
		if !bytes.Contains(lines.Bytes(), []byte(`"tool_calls":[`)) {
			continue
		}
		var chunk struct{ Choices []struct{ Delta message } }
		if err := json.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data: ")), &chunk); err != nil {
			return nil, err
		}
		for _, piece := range chunk.Choices[0].Delta.Calls {
			if piece.ID != "" {
				calls = append(calls, piece)
			} else if len(calls) > 0 {
				calls[len(calls)-1].Function.Arguments += piece.Function.Arguments
			}
		}
	}
	return calls, nil
}
