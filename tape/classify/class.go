package classify

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
	"github.com/mishap-dev/mishap/tape/oauth"
	"github.com/mishap-dev/mishap/tape/wire"
)

// httpClass guesses what repeating a plain HTTP call does. In doubt, it is a write.
func httpClass(request *event.Request, path string, api *apis.API) event.Class {
	switch request.Method {
	case http.MethodGet:
		return cmp.Or(pathClass(request.Method, path, api), event.Read)
	case http.MethodHead, http.MethodOptions, http.MethodTrace, "QUERY", "PROPFIND":
		return event.Read
	case http.MethodPut, http.MethodDelete:
		return event.Idempotent
	}
	body := scan.View(request.Body)
	if oauth.AsksForToken(request) || isSearch(path, body) || wire.IsProviderRead(request.URL, request.Body) ||
		request.Method == http.MethodPost && pathClass(request.Method, path, api) == event.Read {
		return event.Read
	}
	return event.Write
}

// toolReadVerbs begin the names of tools that only read, beside those that do so in any API.
var toolReadVerbs = []string{"read", "view", "show", "browse", "calculate", "calculator", "think"}

// ToolClass guesses what repeating a tool does from its name alone. In doubt, it is a write.
func ToolClass(name string) event.Class {
	words := wordsOf(strings.Replace(name, "look_up", "lookup", 1))
	if n := len(words) - 1; n > 0 && (words[n] == "search" || words[n] == "lookup") { // as in web_search
		words[0], words[n] = words[n], words[0]
	}
	if namesARead(name) || onlyReads(words, readVerbs) || onlyReads(words, toolReadVerbs) {
		return event.Read
	}
	return event.Write
}

// searchKinds are the words that leave "search" a verb. A saved_search is a thing that a POST makes.
var searchKinds = []string{
	"", "multi", "batch", "web", "vector", "semantic", "hybrid", "similarity", "text", "keyword", "knn", "image",
}

// isSearch knows a search by the last word of its path. A "query" may be SQL
// that writes, so it counts only if it asks for the nearest vectors.
func isSearch(path, body string) bool {
	end := strings.LastIndexAny(path, "/:_") + 1
	switch path[end:] {
	case "search", "msearch":
		kind := strings.TrimSuffix(path[strings.LastIndexAny(path, "/:")+1:end], "_")
		return slices.Contains(searchKinds, kind) && !strings.HasSuffix(path, "/saved/search")
	case "query":
		return gjson.Get(body, "topK").Exists() || gjson.Get(body, "query_embeddings").Exists() ||
			strings.HasSuffix(path, "/points/query")
	}
	return false
}

// Guess says what a real service presumably did with a call, from its reply alone.
func Guess(request *event.Request, reply *event.Reply) event.Outcome {
	outcome := event.Outcome{Status: reply.Status}
	if !request.Writes() && request.Class != event.Undo || reply.End == event.Refused {
		return outcome
	}
	result, inside := wire.ResultOf(request, reply), errorInside(request, reply)
	switch status := reply.Status; {
	case status == 0 || status >= 500:
		outcome.Effect = event.Unknown
	case status >= 300 && status != http.StatusSeeOther:
	case inside == brokeDown:
		outcome.Effect = event.Unknown
	case result.Pending:
		// Such a protocol sends its status before the tool has run.
		outcome.Effect = event.Unknown
	case result.IsError, result.NeedsInput, inside == refused:
	case request.Class == event.Undo:
		outcome.Effect = event.Undone
	case reply.Header.Get("Idempotent-Replayed") == "true":
		outcome.Effect = event.Deduplicated
	default:
		outcome.Effect = event.Applied
	}
	return outcome
}
