package classify

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/wire"
)

// httpClass guesses what repeating a plain HTTP call does.
func httpClass(request *event.Request, path string) event.Class {
	switch request.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, "QUERY", "PROPFIND":
		return event.Read
	case http.MethodPut, http.MethodDelete:
		return event.Idempotent
	}
	body := scan.View(request.Body)
	if isTokenFetch(path, body) || isGraphQLQuery(body) || isSearch(path, body) ||
		wire.IsProviderRead(request.URL, request.Body) {
		return event.Read
	}
	return event.Write
}

// isTokenFetch knows an OAuth token request (RFC 6749) by its grant type.
func isTokenFetch(path, body string) bool {
	if !strings.Contains(path, "token") && !strings.Contains(path, "oauth") {
		return false
	}
	return strings.HasPrefix(body, "grant_type=") || strings.Contains(body, "&grant_type=") ||
		gjson.Get(body, "grant_type").Exists() || strings.HasSuffix(path, "/oauth/token") ||
		strings.HasSuffix(path, "/oauth2/token")
}

// isSearch knows a search by the last word of its path. A "query" may be SQL
// that writes, so it counts only if it asks for the nearest vectors.
func isSearch(path, body string) bool {
	switch path[strings.LastIndexAny(path, "/:_")+1:] {
	case "search", "msearch":
		return true
	case "query":
		return gjson.Get(body, "topK").Exists() || gjson.Get(body, "query_embeddings").Exists() ||
			strings.HasSuffix(path, "/points/query")
	}
	return false
}

// isGraphQLQuery reports whether the body is a GraphQL document, or a batch of them, with no mutation.
func isGraphQLQuery(body string) bool {
	if !strings.Contains(body, `"query"`) {
		return false
	}
	operations := gjson.Parse(body).Array()
	for _, operation := range operations {
		if !onlyQueries(operation.Get("query").Str) {
			return false
		}
	}
	return len(operations) > 0
}

// onlyQueries checks the first word of each definition in a GraphQL document.
func onlyQueries(document string) bool {
	depth, queries, inDefinition := 0, 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '#':
			i += scan.Span(document[i:], func(c byte) bool { return c != '\n' })
		case c == '"':
			for i++; i < len(document) && document[i] != '"'; i++ {
				if document[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '(':
			if !inDefinition {
				queries++
			}
			depth, inDefinition = depth+1, true
		case c == '}' || c == ')':
			depth--
			inDefinition = depth > 0 || c == ')'
		case scan.IsLetter(c) && !inDefinition:
			word := document[i : i+scan.Span(document[i:], scan.IsAlnum)]
			if word != "query" && word != "fragment" {
				return false
			}
			queries, inDefinition = queries+1, true
		}
	}
	return queries > 0 && !inDefinition
}

// Guess says what a real service presumably did with a call, from its reply alone.
func Guess(request *event.Request, reply *event.Reply) event.Outcome {
	outcome := event.Outcome{Status: reply.Status}
	if !request.Writes() && request.Class != event.Undo || reply.End == event.Refused {
		return outcome
	}
	result := wire.ResultOf(request, reply)
	switch status := reply.Status; {
	case status == 0 || status >= 500:
		outcome.Effect = event.Unknown
	case status >= 300 && status != http.StatusSeeOther:
	case result.Pending:
		// Such a protocol sends its status before the tool has run.
		outcome.Effect = event.Unknown
	case result.IsError, result.NeedsInput:
	case request.Class == event.Undo:
		outcome.Effect = event.Undone
	case reply.Header.Get("Idempotent-Replayed") == "true":
		outcome.Effect = event.Deduplicated
	default:
		outcome.Effect = event.Applied
	}
	return outcome
}
