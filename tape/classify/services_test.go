package classify_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/apis"
	. "github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func post(address, body string, header ...string) *event.Request {
	return Request("POST https://"+address, body, header...)
}

func graphQL(document, rest string) *event.Request {
	return post("shop/graphql", `{"query":`+strconv.Quote(document)+rest+`}`)
}

func jsonRPC(method string) string { return `{"jsonrpc":"2.0","id":1,"method":"` + method + `"}` }

func dynamo(operation string) *event.Request {
	return post("shop/", `{"TableName":"t"}`, "X-Amz-Target", "DynamoDB_20120810."+operation)
}

func described(r *event.Request, tools ...tape.Tool) *event.Request {
	NewDescriber(tape.Rules{Tools: tools}).Request(r)
	return r
}

func TestKeysAreFoundWhereAPIsPutThem(t *testing.T) {
	const parts = "--b\r\nContent-Disposition: form-data; name=\"idempotency_key\"\r\n\r\nk\r\n--b--\r\n"
	for want, requests := range map[string][]*event.Request{
		"k": {
			post("shop/a", "", "Cko-Idempotency-Key", "k"),
			post("shop/a", "", "X-Payout-Idempotency", "k", "Idempotency-Expiry", "60"),
			post("shop/a", `{"idempotency_key":"other"}`, "Idempotency-Key", "k", "A-Idempotency-Key", "other"),
			post("shop/a?idempotencyKey=k", ""),
			post("shop/a", "order=1&idempotency_key=k"),
			post("shop/a", parts, "Content-Type", "multipart/form-data; boundary=b"),
			post("shop/a", `{"deep":{"idempotency_key":"other"},"IdempotencyToken":"k"}`),
			post("shop/a", `{"idempotency":{"key":"k"}}`),
			post("shop/a", `{"clientToken":"k"}`),
			post("shop/a", "", "PayPal-Request-Id", "k"),
			post("ec2.eu-west-1.amazonaws.com/", "Action=RunInstances&Version=1&ClientToken=k"),
			post("sqs.eu-west-1.amazonaws.com/", `{"Entries":[{"MessageDeduplicationId":"k"}]}`),
			post("x.execute-api.eu-west-1.amazonaws.com/a", "", "Idempotency-Key", "k"),
			post("api.twilio.com/Calls/CA1/Payments.json", "IdempotencyKey=k"),
			post("compute.googleapis.com/instances?requestId=k", "{}"),
			post("connect.squareup.com/v2/refunds", `{"idempotency_key":"k"}`, "Idempotency-Key", "other"),
			graphQL(`mutation($i: R) { refund(input: $i) { id } }`, `,"variables":{"i":{"idempotencyKey":"k"}}`),
			graphQL(`mutation { refund(input: {idempotencyKey: "k"}) { id } }`, ""),
			graphQL(`mutation($x: ID) { refund @idempotent(key: $x) { id } }`, `,"variables":{"x":"k"}`),
		},
		"a,b": {post("shop/a", `{"items":[{"idempotency_key":"a"},{"idempotency_key":"b"}]}`)},
		"k, ignored": {
			post("slack.com/api/chat.postMessage", "", "Idempotency-Key", "k"),
			post("api.github.com/repos/a/b/issues", "", "Idempotency-Key", "k"),
			post("api.sendgrid.com/v3/mail/send", "", "Idempotency-Key", "k"),
			post("api.twilio.com/Accounts/AC1/Messages.json", "", "I-Twilio-Idempotency-Token", "k"),
			post("api-m.paypal.com/v2/refund", "", "Idempotency-Key", "k"),
			post("api.stripe.com:443/v1/refunds", "metadata[idempotency_key]=k"),
			post("email.eu-west-1.amazonaws.com/v2/email/outbound-emails", "", "Idempotency-Key", "k"),
		},
		"": {
			post("shop/a", `{"idempotent":true,"idempotency_ttl":60,"note":"idempotency_key"}`),
			post("shop/a", `{"requestId":"r"}`, "X-Request-Id", "r"),
			post("www.googleapis.com/calendar/events", `{"conferenceData":{"createRequest":{"requestId":"r"}}}`),
			Request("GET https://shop/refunds?idempotency_key=k", ""),
			graphQL(`mutation { add(clientMutationId: "c") @cache(key: "c") { id } }`, ""),
		},
	} {
		for _, r := range requests {
			got := described(r).Key
			if r.KeyIgnored {
				got += ", ignored"
			}
			if got != want {
				t.Errorf("%s %s %v: got %q, want %q", r.URL, r.Body, r.Header, got, want)
			}
		}
	}
}

func TestEachNameOfTheDefaultIsFound(t *testing.T) {
	for _, name := range apis.Default().KeyFields {
		if described(post("shop/a", fmt.Sprintf(`{%q:"k"}`, name))).Key != "k" {
			t.Errorf("%s is not found; keyFragments needs a part of it", name)
		}
	}
}

func TestRulesOverrideTheFacts(t *testing.T) {
	const name = "POST /api/chat.postMessage"
	for _, rule := range []tape.Tool{{Name: name, KeyHeader: "Idempotency-Key"}, {Name: name, API: "draft"}} {
		if r := described(post("slack.com/api/chat.postMessage", "", "Idempotency-Key", "k"), rule); rule.Key(r) != "k" {
			t.Errorf("under %+v the key is not honoured", rule)
		}
	}
	r := described(post("mock/api/chat.postMessage", "", "Idempotency-Key", "k"), tape.Tool{Name: name, API: "slack"})
	if !r.KeyIgnored {
		t.Error("a mock of Slack honours a key")
	}
	if (tape.Rules{Tools: []tape.Tool{{Name: name, API: "slak"}}}).Validate() == nil {
		t.Error("an unknown api is accepted")
	}
}

func TestOperationsGetTheirOwnNamesAndClasses(t *testing.T) {
	for want, r := range map[string]*event.Request{
		"POST / GetItem read":                  dynamo("GetItem"),
		"POST / Query read":                    dynamo("Query"),
		"POST / DeleteItem write":              dynamo("DeleteItem"),
		"POST / DescribeStacks read":           post("shop/", "Action=DescribeStacks&Version=2010-05-15"),
		"GET / RunInstances write":             Request("GET https://shop/?Action=RunInstances&Version=1", ""),
		"POST /tasks write":                    post("shop/tasks", "Action=List"),
		"POST / eth_getBalance read":           post("shop/", jsonRPC("eth_getBalance")),
		"POST / eth_sendTransaction write":     post("shop/", jsonRPC("eth_sendTransaction")),
		"POST / user.getOrCreate write":        post("shop/", jsonRPC("user.getOrCreate")),
		"POST / list_add write":                post("shop/", jsonRPC("list_add")),
		"POST / getA+getB read":                post("shop/", "["+jsonRPC("getB")+","+jsonRPC("getA")+"]"),
		"POST / getA+pay write":                post("shop/", "["+jsonRPC("pay")+","+jsonRPC("getA")+"]"),
		"POST /graphql refund write":           graphQL(`mutation M { r: refund { id } }`, ""),
		"POST /graphql order read":             graphQL(`query Q { order } mutation M { pay }`, `,"operationName":"Q"`),
		"POST /graphql Get write":              post("shop/graphql", `{"operationName":"Get","extensions":{"persistedQuery":{}}}`),
		"PUT /saved idempotent":                Request("PUT https://shop/saved", `{"query":"{ a }"}`),
		"POST /api/conversations.history read": post("shop/api/conversations.history", "channel=C1"),
		"POST /api/users.lookupByEmail read":   post("shop/api/users.lookupByEmail", ""),
		"POST /api/conversations.members read": post("slack.com/api/conversations.members", ""),
		"POST /api/conversations.mark write":   post("slack.com/api/conversations.mark", ""),
		"GET /api/chat.postMessage write":      Request("GET https://slack.com/api/chat.postMessage?text=hi", ""),
		"GET /files/report.pdf read":           Request("GET https://files.slack.com/files/report.pdf", ""),
		"POST /documents:batchGet read":        post("shop/documents:batchGet", ""),
		"POST /shop.Orders/ListOrders read":    post("shop/shop.Orders/ListOrders", ""),
		"POST /shop.Orders/CancelOrder write":  post("shop/shop.Orders/CancelOrder", ""),
		"POST /accounts/get read":              post("shop/accounts/get", ""),
		"POST /get_or_create write":            post("shop/get_or_create", ""),
		"POST /getaways write":                 post("shop/getaways", ""),
		"POST /list_items write":               post("shop/list_items", ""),
		"POST /saved_search write":             post("shop/saved_search", ""),
		"POST /multi_search read":              post("shop/multi_search", ""),
		"POST /v2/orders/batch-retrieve read":  post("connect.squareup.com/v2/orders/batch-retrieve", ""),
	} {
		if got := fmt.Sprint(described(r).Name, " ", r.Class); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANameWithNoOperationStillWorks(t *testing.T) {
	all, one := tape.Tool{Name: "POST /", Class: event.Write}, tape.Tool{Name: "POST /*/x Other", Class: event.Idempotent}
	if r := described(dynamo("GetItem"), all, one); r.Name != "POST /" || r.Class != event.Write {
		t.Errorf("under the route's rule: %s", facts(r))
	}
	one.Name = "POST / PutItem"
	if r := described(dynamo("PutItem"), all, one); r.Name != one.Name || r.Class != one.Class {
		t.Errorf("under its own rule: %s", facts(r))
	}

	recorded := dynamo("GetItem")
	recorded.Peer, recorded.Name, recorded.Class = event.Tool, "POST /", event.Write
	older := Redescribe([]event.Event{{N: 1, Kind: event.KindRequest, Request: recorded}}, tape.Rules{})
	if r := older[0].Request; r.Name != "POST /" || r.Class != event.Read {
		t.Errorf("on an older tape: %s", facts(r))
	}
}

func TestAnErrorInsideASuccess(t *testing.T) {
	plain := func() *event.Request { return post("shop/a", "") }
	mutation := func() *event.Request { return graphQL("mutation { pay { id } }", "") }
	for _, c := range []struct {
		request    *event.Request
		body, want string
	}{
		{plain(), `{"ok":false,"error":"channel_not_found"}`, "failed"},
		{plain(), `{"ok":false,"error":"internal_error"}`, "failed unknown"},
		{plain(), `{"success":false}`, "failed"},
		{plain(), `{"ok":true,"error":null,"check":{"ok":false}}`, "applied"},
		{plain(), `{"id":1,"errors":["one row was skipped"]}`, "applied"},
		{Request("GET https://shop/valid", ""), `{"ok":false}`, ""},
		{post("shop/", jsonRPC("pay")), `{"jsonrpc":"2.0","id":1,"error":{"code":-32602}}`, "failed"},
		{post("shop/", jsonRPC("pay")), `{"jsonrpc":"2.0","id":1,"error":{"code":-32603}}`, "failed unknown"},
		{post("shop/", jsonRPC("pay")), `{"jsonrpc":"2.0","id":1,"result":false,"error":null}`, "applied"},
		{mutation(), `{"errors":[{"message":"Throttled"}]}`, "failed"},
		{mutation(), `{"data":{"pay":{"userErrors":[{"code":"X"}]}}}`, "failed"},
		{mutation(), `{"data":{"pay":{"id":1,"userErrors":[]}}}`, "applied"},
		{mutation(), `{"data":{"pay":{"id":null}},"errors":[{}]}`, "applied"},
	} {
		reply, got := Reply(200, c.body), ""
		NewDescriber(tape.Rules{}).Reply(described(c.request), nil, reply, time.Time{})
		if reply.Failed {
			got = "failed "
		}
		if got = strings.TrimSpace(got + string(Guess(c.request, reply).Effect)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.body, got, c.want)
		}
	}
}
