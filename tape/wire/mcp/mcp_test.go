package mcp

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

const rpc = `{"jsonrpc":"2.0",`

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func decode(text string) *Message {
	message, _ := Decode([]byte(rpc + text))
	return &message
}

func TestRecognize(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":`
	for _, c := range []struct{ url, body, want, unsupported string }{
		{"https://shop", `"id":1,"method":"tools/call","params":{"name":"f"}}`, "f write", ""},
		{"https://shop", `"id":1,"method":"tools/call","params":{"name":"f",` + meta + `"2026-07-28"}}}`, "f write", ""},
		{"https://shop", `"id":1,"method":"tools/call","params":{"name":"f",` + meta + `"2099"}}}`, "tools/call protocol", "MCP version 2099"},
		{"https://shop", `"id":1,"method":"server/discover","params":{` + meta + `"2099"}}}`, "server/discover protocol", ""},
		{"https://shop", `"id":1,"method":"resources/read"}`, "resources/read read", ""},
		{"https://shop", `"method":"notifications/anything"}`, "notifications/anything protocol", ""},
		{"https://shop", `"id":2,"result":{"roots":[]}}`, "response protocol", ""},
		{"stdio://shop/", `"id":1,"method":"shop/wipe"}`, "shop/wipe protocol", "the MCP method shop/wipe"},
		{"https://node", `"id":1,"method":"eth_sendTransaction"}`, " ", ""},
	} {
		r := &event.Request{Method: http.MethodPost, URL: c.url, Body: []byte(rpc + c.body)}
		if Recognize(r) {
			equal(t, c.unsupported, Unsupported(r, nil))
		}
		equal(t, c.want, r.Name+" "+string(r.Class))
	}
	initialize := &event.Request{Body: []byte(rpc + `"id":1,"method":"initialize"}`)}
	for agreed, want := range map[string]string{"2025-11-25": "", "2099": "MCP version 2099"} {
		equal(t, want, Unsupported(initialize, []byte(rpc+`"id":1,"result":{"protocolVersion":"`+agreed+`"}}`)))
	}
}

func TestResultOf(t *testing.T) {
	for _, c := range []struct {
		method, response string
		want             Result
	}{
		{"tools/call", `"error":{"message":"no"}`, Result{Text: "no", IsError: true}},
		{"tools/call", `"result":{"structuredContent":{"n":1}}`, Result{Text: `{"n":1}`, Structured: `{"n":1}`}},
		{"tools/call", `"result":{"resultType":"input_required"}`, Result{NeedsInput: true}},
		{"tools/call", `"result":{"resultType":"task","taskId":"t"}`, Result{Task: "t", Text: `{"resultType":"task","taskId":"t"}`}},
		{"tasks/get", `"result":{"status":"completed","result":{"content":[{"text":"a"}]}}`, Result{Status: Completed, Text: "a"}},
		{"tasks/get", `"result":{"status":"completed","result":{"isError":true}}`, Result{Status: Failed}},
		{"tasks/result", `"result":{"isError":true}`, Result{Status: Failed, IsError: true}},
	} {
		request, response := decode(`"id":1,"method":"`+c.method+`"}`), rpc+`"id":1,`+c.response+"}"
		for _, body := range []string{response, "id: 1\r\ndata:\r\n\r\ndata: " + response} {
			got, ok := ResultOf(request, []byte(body))
			equal(t, true, ok)
			equal(t, c.want, got)
			_, ok = ResultOf(request, []byte(body[:len(body)-1]))
			equal(t, false, ok)
		}
	}
}

func TestReaddressChangesOnlyWhatNamesTheRequest(t *testing.T) {
	const stream = "id: a\ndata: " + rpc + `"id":1,"method":"roots/list"}` + "\n\n" +
		"data: " + rpc + `"method":"notifications/progress","params":{"progressToken":ID}}` + "\n\n" +
		"data: " + rpc + `"method":"notifications/x","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":ID}}}` + "\n\n" +
		"event: message\ndata: " + rpc + `"result":{"id":1},"id":ID}` + "\n\n"
	request := decode(`"id":"new","method":"subscriptions/listen","params":{"_meta":{"progressToken":"new"}}}`)
	chunks := request.Readdress([]byte(strings.ReplaceAll(stream, "ID", "1")))
	equal(t, 4, len(chunks))
	equal(t, strings.ReplaceAll(stream, "ID", `"new"`), string(bytes.Join(chunks, nil)))
}

func TestStructuredContentFollowsTheTextAsFarAsItsSchemaAllows(t *testing.T) {
	const (
		text   = `{"id":"a","note":"more"}`
		closed = `{"type":"object","properties":{"id":{"type":"string"}},"additionalProperties":false}`
	)
	for _, c := range []struct{ output, was, want string }{
		{"", "", ""},
		{"", `{"id":"a"}`, text},
		{`{"type":"object"}`, `{"id":"a"}`, text},
		{closed, `{"id":"a"}`, `{"id":"a"}`},
		{closed, "", `{"id":"a"}`},
		{`{"required":["result"]}`, `{"result":"before"}`, `{"result":` + quote(text) + `}`},
	} {
		body := rpc + `"id":1,"result":{"resultType":"complete","content":[{"type":"text","text":"before"}]}}`
		if c.was != "" {
			body = set(body, "result.structuredContent", c.was)
		}
		got := gjson.GetBytes(Rewrite([]byte(body), text, c.output)[0], "result")
		equal(t, c.want, got.Get("structuredContent").Raw)
		equal(t, text+" complete", got.Get("content.0.text").Str+" "+got.Get("resultType").Str)
	}
}

func TestJoin(t *testing.T) {
	const response = rpc + `"id":1,"result":{"content":[{"text":"done"}]}}`
	call := rpc + `"id":1,"method":"tools/call"}`
	exchange := func(n int, method, path, lastID string, status int, reply string) event.Exchange {
		header := http.Header{"Accept": {EventStream}, "Last-Event-Id": {lastID}, SessionHeader: {"s"}}
		return event.Exchange{
			N: n, Request: &event.Request{Method: method, URL: "https://shop" + path, Header: header, Body: []byte(call)},
			Reply: &event.Reply{Status: status, Chunks: []event.Chunk{{Data: []byte(reply)}}},
		}
	}
	exchanges := []event.Exchange{
		exchange(1, "GET", "/sse", "", 200, "event: endpoint\ndata: /messages?s=1\n\ndata: "+response+"\n\n"),
		exchange(2, "POST", "/messages?s=1", "", 202, ""),
		exchange(3, "POST", "/messages?s=2", "", 202, ""),
		exchange(4, "POST", "/mcp", "", 200, "id: a\ndata:\n\n"),
		exchange(5, "POST", "/mcp", "", 200, "id: b\ndata:\n\ndata: {\"json"),
		exchange(6, "GET", "/mcp", "b", 200, "data: "+response+"\n\n"),
	}
	Join(exchanges)
	for i, want := range []string{"done", "", "", "done"} {
		got, _ := ResultOf(&Message{}, exchanges[i+1].Reply.Body())
		equal(t, want, got.Text)
	}
	equal(t, "https://shop/messages", exchanges[1].Request.URL)
}
