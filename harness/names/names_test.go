package names_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/names"
	"github.com/mishap-dev/mishap/tape/event"
)

type call struct{ method, url, body, reply string }

func recording(calls ...call) (events []event.Event) {
	header := http.Header{"X-Request-Key": {"k1"}}
	for _, c := range calls {
		n := len(events) + 1
		request := &event.Request{Method: c.method, URL: c.url, Header: header, Body: []byte(c.body)}
		reply := &event.Reply{Status: http.StatusOK, Chunks: []event.Chunk{{Data: []byte(c.reply)}}}
		events = append(events,
			event.Event{N: n, Kind: event.KindRequest, Request: request},
			event.Event{N: n + 1, Kind: event.KindReply, Call: n, Reply: reply})
	}
	return events
}

// check reads a mishap.yaml against an agent's two recordings.
func check(t *testing.T, text string) error {
	t.Helper()
	file, err := config.Parse("mishap.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	known := names.Known{Rules: file.Rules, Hosts: []string{"localhost:5432"}}
	known.Learn(recording(
		call{"POST", "https://model.example/v1/chat/completions", `{"model":"m","messages":[{"role":"user","content":"hi"}]}`, "{}"},
		call{"GET", "https://shop.example/orders/A100?nonce=7", "", "{}"},
		call{"POST", "https://shop.example/refunds", `{"order":"A100","note":"","meta":{"key":"k"},"lines":[{"sku":"s"}]}`, "{}"},
	))
	known.Learn(recording(
		call{"POST", "https://mail.example/emails", "to=ann&body=hi", "{}"},
		call{"POST", "https://mcp.example/", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
			`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"book"},{"name":"wipe"}]}}`},
		call{"POST", "https://mcp.example/", `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"book","arguments":{"seat":4}}}`, "{}"},
	))
	if mistake := known.Check(); mistake != nil {
		return file.Source.Place(mistake)
	}
	return nil
}

func TestANameThatMatchesNothingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"tools:\n- name: book\n- class: read\n  name: POST /refund": `mishap.yaml:4: name: no recorded call is named "POST /refund" (did you mean POST /refunds?)`,
		"tools: {name: refund}":                                  "(did you mean POST /refunds?)",
		"tools: {name: POST /refund, resource: shop}":            "(did you mean POST /refunds?)",
		"tools: {name: POST /refunds/*}":                         "(did you mean POST /refunds?)",
		"tools: {name: wip, gated: true}":                        "(did you mean wipe?)",
		"tools: {name: GET /order/*, reflects: POST /refunds}":   "(did you mean GET /orders/*?)",
		"tools: {name: POST /email, class: undo}":                "(did you mean POST /emails?)",
		"tools: {name: DELETE /refunds/*, undoes: POST /refund}": `undoes: no recorded write is named "POST /refund" (did you mean POST /refunds?)`,
		"tools: {name: GET /refunds, reflects: GET /orders/*}":   "reflects: no recorded write",
		"tools: {name: POST /refunds, key_header: X-Requst-Key}": "(did you mean X-Request-Key?)",
		"tools: {name: POST /refunds, key_field: meta.kye}":      "(did you mean meta.key?)",
		"tools:\n  name: book\n  identity:\n  - seat\n  - seet":  `mishap.yaml:5: identity: no recorded book has the field "seet" (did you mean seat?)`,
		"tools: {name: POST /emails, identity: order}":           "(there is only body, to)",
		"secrets: {variable: TOKEN, tools: [POST /refnds]}":      "(did you mean POST /refunds?)",
		"limits:\r\n\r\n  Concurrency:\r\n    shop.exmple: 2":    "mishap.yaml:4: shop.exmple: no recorded call goes to this resource (did you mean shop.example?)",
		"ignore: {fields: [meta.kye]}":                           "(did you mean meta.key?)",
		"ignore: {query: [nonse]}":                               "(did you mean nonce?)",
		"mechanisms: [breaker.open, ledger.pendng]":              "(did you mean ledger.pending?)",
	} {
		if err := check(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestANameThatMatchesOrComesOnlyAfterAFaultIsNot(t *testing.T) {
	for _, text := range []string{
		"tools: [{name: post /refunds/}, {name: POST /emails}, {name: book}, {name: wipe, gated: true}]",
		"tools: [{name: POST /*}, {name: POST /refunds}, {name: POST /emails}, {name: GET /orders/A100}]",
		"tools: {name: POST /v1/chat/completions, resource: brain}\nlimits: {concurrency: {brain: 1}}",
		"tools: {name: POST /alerts, answer: {status: 200}, identity: [text], key_header: Key}",
		"tools: [{name: POST /alerts, answer: {}}, {name: DELETE /alerts/*, undoes: POST /alerts}]",
		"tools: [{name: GET /refunds, reflects: post /refunds}, {name: POST /voids, class: undo}]",
		"tools: {name: POST /refunds, key_header: x-request-key, identity: [order, note, lines.0.sku, lines.#.sku]}",
		"tools: [{name: POST /emails, key_field: to}, {name: book, key_field: seat}]",
		"secrets: {variable: TOKEN, tools: [post /refunds, POST /*, wipe, m]}",
		"limits: {concurrency: {shop.example: 1, model.example: 1, 'localhost:5432': 1}}",
		"ignore: {fields: [meta.key, attempt, lines.*.sku, lines.1.sku], query: [nonce, retry]}",
		"mechanisms: [breaker.open, ledger.unknown, cache.evicted, end.failed]",
	} {
		if err := check(t, text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}
