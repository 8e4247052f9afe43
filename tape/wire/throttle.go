package wire

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// throttleCodes are how AWS, in a 400, and Google, in a 403, say what others say with a 429.
var throttleCodes = []string{
	"Throttling", "ThrottlingException", "ThrottledException", "RequestThrottled", "RequestThrottledException",
	"EC2ThrottledException", "TooManyRequestsException", "ProvisionedThroughputExceededException",
	"RequestLimitExceeded", "PriorRequestNotComplete", "rateLimitExceeded", "userRateLimitExceeded",
}

// IsRateLimit reports whether a reply refuses a call only for now, under whatever status.
func IsRateLimit(reply *event.Reply) bool {
	return reply.Status/100 == 4 &&
		DecodeFailure(reply.Status, reply.Header, reply.Body(), time.Time{}).Problem == RateLimited
}

// throttled knows a rate limit that comes with the status of a lasting refusal, as GitHub's 403 does.
func throttled(status int, header http.Header, body string, detail gjson.Result) bool {
	if status != http.StatusBadRequest && status != http.StatusForbidden {
		return false
	}
	if status == http.StatusForbidden && (header.Get("Retry-After") != "" || header.Get("X-Ratelimit-Remaining") == "0" ||
		strings.Contains(strings.ToLower(detail.Get("message").Str), "rate limit")) {
		return true
	}
	inHeader, _, _ := strings.Cut(header.Get("X-Amzn-Errortype"), ":")
	inJSON := detail.Get("__type").Str
	_, inXML, _ := strings.Cut(body, "<Code>")
	inXML, _, _ = strings.Cut(inXML, "<")
	codes := []string{inHeader, inJSON[strings.IndexByte(inJSON, '#')+1:], inXML, detail.Get("errors.0.reason").Str}
	return slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(throttleCodes, code) })
}

// gitHubReset is the wait until GitHub renews a limit that is used up. Other services give that header other meanings.
func gitHubReset(header http.Header) time.Duration {
	if header.Get("X-Github-Request-Id") == "" || header.Get("X-Ratelimit-Remaining") != "0" {
		return 0
	}
	sent, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return 0
	}
	// Date is cut to the second.
	return time.Unix(gjson.Parse(header.Get("X-Ratelimit-Reset")).Int(), 0).Sub(sent) - time.Second
}
