package issuer

import (
	"net/http"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestWhichCallARequestCarriesOut(t *testing.T) {
	call := func(id, name, arguments, result string) *Call {
		return &Call{ToolCall: event.ToolCall{ID: id, Name: name, Arguments: arguments}, Result: result, Claimed: true}
	}
	calls := []*Call{
		call("call_1", "refund", `{"order":"A100"}`, `{"id":"re_1"}`),
		call("call_12", "lookup", `{"order":"A100"}`, `{"state":"paid"}`),
		call("call_3", "export", `{"order":"B200"}`, `{"id":"job_3"}`),
		call("call_4", "export", `{"order":"C300"}`, `{"id":"job_4"}`),
	}
	for name, test := range map[string]struct {
		path, key, reply string
		want             int
		how              event.Match
	}{
		"by its id in a key":       {"/refunds", "try-call_12-1", "", 1, event.Exact},
		"by a value":               {"/exports?order=C300", "", "", 3, event.Exact},
		"by an id from its result": {"/exports/job_4", "", "", 3, event.Exact},
		"by its reply":             {"/orders/A100", "", `{"state":"paid"}`, 1, event.Exact},
		"by its name alone":        {"/refunds?order=A100", "", "[]", 0, event.Inferred},
		"beside them all":          {"/ping", "", "pong", -1, event.Unmatched},
	} {
		request := &event.Request{Name: "GET " + test.path, URL: test.path, Header: http.Header{"Idempotency-Key": {test.key}}}
		if got, how := Of(calls, request, []byte(test.reply)); got != test.want || how != test.how {
			t.Errorf("%s: got call %d, %s", name, got, how)
		}
	}
}
