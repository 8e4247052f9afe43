package wire

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// longestWait caps a demanded wait, so that an absurd one cannot overflow.
const longestWait = 365 * 24 * time.Hour

// DecodeFailure reads an error reply from a provider or a plain HTTP tool. A
// wait comes from a header or a structured field, never from prose. A status
// below 400 is no failure and demands nothing.
func DecodeFailure(status int, header http.Header, body []byte, now time.Time) Failure {
	failure := Failure{Status: status, Now: now, Form: WaitNone}
	if status < 400 {
		return failure
	}
	detail := parseAt(string(body), 0)
	if detail.IsArray() {
		detail = detail.Get("0") // Gemini's array streams wrap their errors too
	}
	if inner := detail.Get("error"); inner.IsObject() {
		detail = inner
	}
	failure.Problem = problemOfBody(status, detail)
	if failure.Problem == "" && throttled(status, header, view(body), detail) {
		failure.Problem = RateLimited
	}
	failure.Problem = cmp.Or(failure.Problem, problemOfStatus(status))
	if wait, form := demandedWait(header, detail, now); wait > 0 {
		failure.Wait, failure.Form = min(wait, longestWait), form
	} else if wait := gitHubReset(header); wait > 0 && failure.Problem == RateLimited {
		failure.Wait, failure.Form = min(wait, longestWait), WaitDate
	}
	return failure
}

func problemOfStatus(status int) Problem {
	switch {
	case status == 429:
		return RateLimited
	case status == 401 || status == 403:
		return Unauthorized
	case status == 400 || status == 422:
		return BadRequest
	case status == 503 || status == 529:
		return Overloaded
	case status >= 500:
		return ServerError
	}
	return ""
}

// problemOfBody finds the problems that share a status with another. Prose is
// no evidence of a quota on a 429: Gemini and Azure use the word for limits
// that lift within the minute.
func problemOfBody(status int, detail gjson.Result) Problem {
	if status >= 500 {
		return ""
	}
	codes := []string{detail.Get("code").Str, detail.Get("type").Str}
	errorCode := detail.Get("details.error_code").Str
	for entry := range elements(detail.Get("details")) {
		codes = append(codes, entry.Get("reason").Str)
		for violation := range elements(entry.Get("violations")) {
			if strings.Contains(violation.Get("quotaId").Str, "PerDay") {
				return QuotaExhausted
			}
		}
	}
	coded := func(known ...string) bool {
		return slices.ContainsFunc(known, func(code string) bool { return slices.Contains(codes, code) })
	}
	message := strings.ToLower(detail.Get("message").Str)
	says := func(phrases ...string) bool {
		return status != 429 && slices.ContainsFunc(phrases, func(phrase string) bool {
			return strings.Contains(message, phrase)
		})
	}
	switch {
	case coded("insufficient_quota", "billing_hard_limit_reached", "billing_not_active", "billing_error"),
		coded("quota_exceeded", "credit_balance_exhausted", "organization_usage_limit_exceeded"),
		coded("organization_spend_limit_exceeded", "project_spend_limit_exceeded", "api_key_spend_limit_exceeded"),
		strings.HasSuffix(errorCode, "spend_limit_reached"),
		says("credit balance is too low", "insufficient credits", "api usage limits"):
		return QuotaExhausted
	case coded("context_length_exceeded"),
		says("prompt is too long", "input is too long", "maximum context length", "context window",
			"exceeds the maximum number of tokens"):
		return ContextOverflow
	case coded("API_KEY_INVALID"):
		return Unauthorized
	}
	return ""
}

func demandedWait(header http.Header, detail gjson.Result, now time.Time) (time.Duration, WaitForm) {
	if wait, ok := duration(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, WaitSeconds
	}
	retryAfter := strings.TrimSpace(header.Get("Retry-After"))
	if wait, ok := duration(retryAfter, time.Second); ok {
		return wait, WaitSeconds
	}
	if until, err := http.ParseTime(retryAfter); err == nil {
		// Date is cut to the second. Where it agrees with now, now is the finer
		// reading, and a client that waits until the very date has waited enough.
		if sent, err := http.ParseTime(header.Get("Date")); err == nil &&
			(now.Before(sent) || now.Sub(sent) >= 2*time.Second) {
			now = sent
		}
		return until.Sub(now), WaitDate
	}
	for entry := range elements(detail.Get("details")) {
		if wait, ok := duration(strings.TrimSuffix(either(entry, "retryDelay", "retry_delay").Str, "s"),
			time.Second); ok {
			return wait, WaitBody
		}
	}
	return 0, WaitNone
}

func duration(number string, unit time.Duration) (time.Duration, bool) {
	if number == "" {
		return 0, false
	}
	count, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return time.Duration(min(count*float64(unit), float64(longestWait))), err == nil && count >= 0
}

// shouldRetryHeader is a provider's own word on an error. OpenAI's and Anthropic's SDKs put it above the status.
const shouldRetryHeader = "X-Should-Retry"

// ShouldRetry returns that word, and whether an error's header has it.
func ShouldRetry(header http.Header) (should, said bool) {
	word := header.Get(shouldRetryHeader)
	return word == "true", word == "true" || word == "false"
}
