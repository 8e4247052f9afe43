package wire_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape/wire"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestFailureRoundTrip(t *testing.T) {
	problems := []wire.Problem{wire.RateLimited, wire.QuotaExhausted, wire.Overloaded, wire.ContextOverflow, wire.Unauthorized, wire.BadRequest, wire.ServerError}
	for _, f := range forms {
		request := recognize(t, f.url, f.body)
		for _, problem := range problems {
			for _, form := range []wire.WaitForm{wire.WaitSeconds, wire.WaitDate, wire.WaitBody, wire.WaitNone} {
				want := wire.Failure{Problem: problem, Wait: 7 * time.Second, Form: form, Now: noon}
				response := request.Codec.(wire.Encoder).EncodeFailure(request, want)
				want.Status = response.Status
				if name := request.Codec.Name(); name == "gemini" && form != wire.WaitNone {
					want.Form = wire.WaitBody
				} else if form == wire.WaitNone || form == wire.WaitBody || name == "bedrock" {
					want.Wait, want.Form = 0, wire.WaitNone
				}
				if problem == wire.QuotaExhausted && request.Codec.Name() == "bedrock" {
					want.Problem = wire.RateLimited
				}
				equal(t, true, json.Valid(bodyOf(response)))
				equal(t, want, wire.DecodeFailure(response.Status, response.Header, bodyOf(response), noon))
			}
		}
		equal(t, 502, request.Codec.(wire.Encoder).EncodeFailure(request, wire.Failure{Status: 502}).Status)
	}
}

func TestDecodeWait(t *testing.T) {
	date := func(after time.Duration) []string { return []string{noon.Add(after).Format(http.TimeFormat)} }
	for _, c := range []struct {
		name   string
		header http.Header
		body   string
		want   time.Duration
	}{
		{"fraction", http.Header{"Retry-After": {" 1.5"}}, "", 1500 * time.Millisecond},
		{"milliseconds first", http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1200"}}, "", 1200 * time.Millisecond},
		{"date", http.Header{"Retry-After": date(9 * time.Second)}, "", 8750 * time.Millisecond},
		{"date, clocks agree", http.Header{"Retry-After": date(9 * time.Second), "Date": date(0)}, "", 8750 * time.Millisecond},
		{"date of an old recording", http.Header{"Retry-After": date(9*time.Second - time.Hour), "Date": date(-time.Hour)}, "", 9 * time.Second},
		{"past date", http.Header{"Retry-After": date(-time.Minute)}, "", 0},
		{"negative", http.Header{"Retry-After": {"-1"}}, "", 0},
		{"not a number", http.Header{"Retry-After": {"NaN"}}, "", 0},
		{"absurd", http.Header{"Retry-After": {"1e30"}}, "", 365 * 24 * time.Hour},
		{"retry info", nil, `[{"error":{"details":[{},{"retryDelay":"0.25s"}]}}]`, 250 * time.Millisecond},
		{"prose", nil, `{"error":{"message":"Please try again in 20s."}}`, 0},
	} {
		if got := wire.DecodeFailure(429, c.header, []byte(c.body), noon.Add(250*time.Millisecond)); got.Wait != c.want {
			t.Errorf("%s: wait %v, want %v", c.name, got.Wait, c.want)
		}
	}
}

func TestDecodeProblem(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   wire.Problem
	}{
		{429, `{"error":{"message":"You exceeded your current quota, please check your plan and billing details."}}`, wire.RateLimited},
		{429, `Too many requests`, wire.RateLimited},
		{400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low."}}`, wire.QuotaExhausted},
		{402, `{"error":{"type":"billing_error"}}`, wire.QuotaExhausted},
		{402, `{"error":{"code":"card_declined"}}`, ""},
		{400, `{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}`, wire.Unauthorized},
		{400, `{"message":"Input is too long for requested model."}`, wire.ContextOverflow},
		{404, ``, ""},
		{502, `<html>`, wire.ServerError},
		{200, `{"code":"insufficient_quota"}`, ""},
	} {
		if got := wire.DecodeFailure(c.status, nil, []byte(c.body), noon).Problem; got != c.want {
			t.Errorf("%d %s is %q, want %q", c.status, c.body, got, c.want)
		}
	}
}
