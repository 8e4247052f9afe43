package apis

import (
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"testing"
)

func TestEachEntryIsWhole(t *testing.T) {
	for _, api := range All() {
		if Named(api.Name) != api || api.Summary == "" || len(api.Sources) == 0 {
			t.Errorf("%q needs a name of its own, a summary and a source", api.Name)
		}
		for _, pattern := range slices.Concat(api.Hosts, api.NotHosts, api.Reads) {
			if _, err := path.Match(pattern, ""); err != nil {
				t.Errorf("%s: %q: %v", api.Name, pattern, err)
			}
		}
		for _, answer := range []*Answer{api.Mismatch, api.InFlight, api.Failure} {
			if answer != nil && (answer.Status == 0 || !json.Valid([]byte(answer.Body))) {
				t.Errorf("%s: %+v needs a status and a JSON body", api.Name, answer)
			}
		}
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		host, path string
		header     http.Header
		want       string
	}{
		{"API.stripe.com:443", "/v1/refunds", nil, "stripe"},
		{"api.stripe.com", "/v2/core/accounts", nil, "stripe-v2"},
		{"localhost:12111", "/v1/refunds", http.Header{"Stripe-Version": {"1"}}, "stripe"},
		{"localhost", "/", http.Header{"X-Amz-Target": {"AmazonSQS.SendMessage"}}, "aws-queues"},
		{"localhost", "/", http.Header{"X-Amz-Target": {"DynamoDB.GetItem"}}, "aws"},
		{"a.execute-api.us-east-1.amazonaws.com", "/", nil, ""},
		{"localhost", "/api/chat.postMessage", http.Header{"User-Agent": {"Python/3.12.1 slackclient/3.33.0"}}, "slack"},
		{"localhost", "/", http.Header{"User-Agent": {"my-slack-bot"}}, ""},
		{"notslack.com", "/api/chat.postMessage", nil, ""},
	} {
		got := ""
		if api := Find(c.host, c.path, c.header); api != nil {
			got = api.Name
		}
		if got != c.want {
			t.Errorf("%s%s: got %q, want %q", c.host, c.path, got, c.want)
		}
	}
}
