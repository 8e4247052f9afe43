package classify

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A hiddenError is one that a plain HTTP service reports inside a success.
type hiddenError int

const (
	noError hiddenError = iota
	// refused means that nothing was done.
	refused
	// brokeDown means that the service failed part of the way through, as behind a 500.
	brokeDown
)

// internalErrors are the codes for that: Slack's, JSON-RPC's, and those that GraphQL servers use.
var internalErrors = []string{"internal_error", "fatal_error", "-32603", "INTERNAL_SERVER_ERROR", "INTERNAL"}

// errorInside knows Slack's "ok": false and its like, and the errors of JSON-RPC and GraphQL.
func errorInside(request *event.Request, reply *event.Reply) hiddenError {
	const longestError = 16 << 10 // a longer body is a result, and costly to search
	if request.Wire != "" || len(reply.Chunks) == 0 || len(reply.Chunks[0].Data) > longestError {
		return noError
	}
	text := scan.View(reply.Body())
	if len(text) > longestError || !strings.Contains(text, "rror") && !strings.Contains(text, "false") {
		return noError
	}
	body := gjson.Parse(text)
	detail := body.Get("error")
	hasDetail := detail.Type != gjson.Null
	switch {
	case body.Get("ok").Type == gjson.False || body.Get("success").Type == gjson.False:
		if request.Class == event.Read && !hasDetail {
			return noError // that may be the answer to its question
		}
	case request.Operation == "":
		return noError
	case body.Get("jsonrpc").Exists() && hasDetail:
	case failsEachField(body):
		detail = body.Get("errors.0")
	default:
		return noError
	}
	for _, code := range []gjson.Result{detail, detail.Get("code"), detail.Get("extensions.code")} {
		if slices.Contains(internalErrors, code.String()) {
			return brokeDown
		}
	}
	return refused
}

// failsEachField reports whether a GraphQL reply has errors and no result. Shopify
// lists a mutation's own refusals under userErrors.
func failsEachField(body gjson.Result) bool {
	failed := body.Get("errors.0").Exists()
	if data := body.Get("data"); data.IsObject() {
		for _, field := range data.ForEach {
			if field.Get("userErrors.0").Exists() {
				failed = true
			} else if field.Type != gjson.Null {
				return false
			}
		}
	}
	return failed
}
