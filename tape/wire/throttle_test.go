package wire_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape/wire"
)

func TestLimitsUnderOtherStatusesAndNames(t *testing.T) {
	usedUp := http.Header{
		"X-Github-Request-Id": {"1"}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1767225661"},
		"Date": {"Thu, 01 Jan 2026 00:00:00 GMT"},
	}
	for _, c := range []struct {
		status int
		header http.Header
		body   string
		want   wire.Problem
		wait   time.Duration
	}{
		{403, http.Header{"Retry-After": {"60"}}, "", wire.RateLimited, time.Minute},
		{403, usedUp, "", wire.RateLimited, time.Minute},
		{404, usedUp, "", "", 0},
		{403, nil, `{"message":"You have exceeded a secondary rate limit"}`, wire.RateLimited, 0},
		{403, nil, `{"error":{"errors":[{"reason":"userRateLimitExceeded"}]}}`, wire.RateLimited, 0},
		{403, http.Header{"X-Ratelimit-Remaining": {"7"}}, `{"message":"Forbidden"}`, wire.Unauthorized, 0},
		{400, nil, `{"__type":"com.amazonaws.dynamodb#ThrottlingException"}`, wire.RateLimited, 0},
		{400, nil, `<Error><Code>Throttling</Code></Error>`, wire.RateLimited, 0},
		{400, nil, `{"__type":"ValidationException","message":"bad rate limit"}`, wire.BadRequest, 0},
		{429, nil, `{"error":{"code":"project_spend_limit_exceeded"}}`, wire.QuotaExhausted, 0},
		{429, nil, `{"error":{"code":"credit_balance_exhausted"}}`, wire.QuotaExhausted, 0},
	} {
		if got := wire.DecodeFailure(c.status, c.header, []byte(c.body), time.Time{}); got.Problem != c.want || got.Wait != c.wait {
			t.Errorf("%d %v %s: got %q and %v", c.status, c.header, c.body, got.Problem, got.Wait)
		}
	}
}
