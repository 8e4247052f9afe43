package conformance

import (
	"cmp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/wire"
)

// failureRows has each of a provider's errors, and each form of a wait.
func failureRows(t *testing.T) (rows []row) {
	for _, f := range forms(t) {
		for problem, class := range f.errorClasses() {
			response := f.encoder.EncodeFailure(f.request, wire.Failure{Problem: problem})
			rows = append(rows, f.row(string(problem), response, f.fails(response, class)))
		}
		if f.waits && !f.request.Stream {
			rows = append(rows, f.waitRow(t, wire.WaitSeconds), f.waitRow(t, wire.WaitDate))
		}
	}
	return rows
}

// errorClasses names what the client raises for each problem, if it tells them apart.
func (c client) errorClasses() map[wire.Problem]string {
	classes := map[wire.Problem]string{
		wire.RateLimited: "RateLimitError", wire.QuotaExhausted: "RateLimitError", wire.Overloaded: "InternalServerError",
		wire.ContextOverflow: "BadRequestError", wire.Unauthorized: "AuthenticationError",
		wire.BadRequest: "BadRequestError", wire.ServerError: "InternalServerError",
	}
	switch {
	case c.name == "openai":
	case c.api == messages:
		classes[wire.QuotaExhausted], classes[wire.Overloaded] = "EnforcedSpendLimitReachedError", "OverloadedError"
	default:
		for problem := range classes {
			classes[problem] = ""
		}
	}
	return classes
}

// fails checks that the client raised an error with the reply's status and message.
func (f form) fails(response wire.Response, class string) func(*testing.T, seen) {
	body := gjson.ParseBytes(bodyOf(response))
	message := cmp.Or(body.Get("error.message").Str, body.Get("message").Str)
	return func(t *testing.T, got seen) {
		// LangChain wraps some errors in its own, which have no status.
		if got.Invalid || message == "" || !strings.Contains(got.Message, message) || class != "" && got.Error != class ||
			got.Status != response.Status && f.name != "langchain" {
			t.Errorf("got %+v, want %s %d %q", got, class, response.Status, message)
		}
	}
}

func (f form) waitRow(t *testing.T, how wire.WaitForm) row {
	r := f.row("wait in "+string(how), wire.Response{}, func(t *testing.T, got seen) {
		// The client notes only waits of 30 to 50 s; a date's depends on the clock.
		if len(got.Waits) != 1 || how == wire.WaitSeconds && got.Waits[0] != 45_000 || got.Text != said {
			t.Errorf("got %+v, want an answer after one wait of 45 s", got)
		}
	})
	var refused atomic.Bool
	r.Retries, r.serve = 1, model(t, func(request *wire.Request) wire.Response {
		if refused.Swap(true) {
			return encode(t, request, withIDs(request, refunds, 1))
		}
		limit := wire.Failure{Problem: wire.RateLimited, Wait: 45 * time.Second, Form: how, Now: time.Now()}
		return f.encoder.EncodeFailure(request, limit)
	})
	return r
}
