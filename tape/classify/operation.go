package classify

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// An operation is what a request asks for, where its method and path do not say.
type operation struct {
	name  string
	class event.Class // empty if unknown
	key   string      // one that only its own syntax shows
}

// operationOf looks in each place where APIs name their operations.
func operationOf(r *event.Request, api *apis.API) operation {
	if r.Method != http.MethodPost && r.Method != http.MethodGet {
		return operation{} // a PUT that stores a GraphQL document does not run it
	}
	if target := r.Header["X-Amz-Target"]; len(target) > 0 {
		return called(target[0][strings.LastIndexByte(target[0], '.')+1:], api)
	}
	_, _, query := scan.SplitURL(r.URL)
	body := strings.TrimSpace(scan.View(r.Body))
	first := scan.ByteAt(body, 0)
	if first != '{' && first != '[' {
		return cmp.Or(action(query, api), action(body, api))
	}
	if !strings.Contains(body, `"jsonrpc"`) && !strings.Contains(body, `"query"`) &&
		!strings.Contains(body, `"persistedQuery"`) {
		return action(query, api)
	}
	return batch(gjson.Parse(body).Array(), api)
}

// action reads the Action of an API in the style of AWS's query protocol, which always has a Version beside it.
func action(pairs string, api *apis.API) operation {
	if !strings.Contains(pairs, "Action=") || pairValue(pairs, "Version") == "" {
		return operation{}
	}
	return called(pairValue(pairs, "Action"), api)
}

// batch reads one or more JSON-RPC or GraphQL requests. It only reads if all of them do.
func batch(requests []gjson.Result, api *apis.API) (all operation) {
	var names []string
	for i, request := range requests {
		op, ok := graphQL(request)
		if method := request.Get("method").Str; !ok && method != "" && request.Get("jsonrpc").Exists() {
			op, ok = called(method, api), true
		}
		if !ok {
			return operation{}
		}
		if i == 0 || op.class != event.Read {
			all.class = op.class
		}
		names, all.key = append(names, op.name), cmp.Or(all.key, op.key)
	}
	slices.Sort(names)
	if name := strings.Join(slices.Compact(names), "+"); isPlainName(name) {
		all.name = strings.Clone(name)
	}
	return all
}

// called is an operation that has only its name to go by.
func called(name string, api *apis.API) operation {
	switch {
	case !isPlainName(name):
		return operation{}
	case api.IsRead(name) || namesARead(name):
		return operation{name: strings.Clone(name), class: event.Read}
	}
	return operation{name: strings.Clone(name), class: event.Write}
}

// isPlainName reports whether a name can be written in mishap.yaml, after a path.
func isPlainName(name string) bool {
	const longest = 120
	isPlain := func(c byte) bool { return scan.IsDotted(c) || c == '/' || c == '+' }
	return name != "" && len(name) <= longest && scan.Span(name, isPlain) == len(name)
}

var (
	readVerbs = []string{"get", "list", "describe", "search", "lookup", "find", "fetch", "count", "retrieve"}
	// readNouns are whole names of reads, as in conversations.history.
	readNouns = []string{"history", "info", "replies"}
	// writeWords take a read verb back, as in getOrCreate, findAndModify and list_add.
	writeWords = []string{
		"and", "or", "then", "new", "add", "append", "create", "insert", "put", "set", "update", "upsert", "modify",
		"replace", "save", "delete", "remove", "clear", "pop", "push", "reset", "send", "lock", "up", "down",
	}
	// ethereumReads have no verb to go by.
	ethereumReads = []string{"eth_call", "eth_blockNumber", "eth_chainId", "eth_gasPrice", "eth_estimateGas"}
)

// namesARead reports whether an operation's name leaves no doubt that it changes nothing.
func namesARead(name string) bool {
	last := name[strings.LastIndexAny(name, "./:")+1:]
	// In eth_getBalance, the part before the underscore is a namespace.
	if _, rest, found := strings.Cut(last, "_"); found && !strings.Contains(rest, "_") && scan.HasBothCases(rest) {
		last = rest
	}
	words := wordsOf(last)
	if len(words) > 1 && words[0] == "batch" {
		words = words[1:]
	}
	return slices.Contains(readNouns, last) || slices.Contains(ethereumReads, name) || onlyReads(words, readVerbs)
}

func onlyReads(words, verbs []string) bool {
	return len(words) > 0 && slices.Contains(verbs, words[0]) &&
		!slices.ContainsFunc(words, func(word string) bool { return slices.Contains(writeWords, word) })
}

// wordsOf splits getBalance, get_balance and GetBalance alike.
func wordsOf(name string) []string {
	var spaced strings.Builder
	for i, c := range name {
		if i > 0 && unicode.IsUpper(c) && !unicode.IsUpper(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return c == ' ' || c == '_' || c == '-' })
}

// pathClass says what a path does that is itself the name of an operation, or "" if it may be a resource's.
func pathClass(method, path string, api *apis.API) event.Class {
	path = strings.TrimSuffix(path, "/")
	slash := strings.LastIndexByte(path, '/')
	parent, last := path[strings.LastIndexByte(path[:max(slash, 0)], '/')+1:max(slash, 0)], path[slash+1:]
	switch {
	case api.IsRead(last[strings.LastIndexByte(last, ':')+1:]):
		return event.Read
	case method == http.MethodGet:
		if api.WritesOverGET && parent == "api" && strings.Contains(last, ".") {
			return event.Write
		}
	case strings.ContainsAny(last, ".:") || strings.Contains(parent, ".") && scan.HasBothCases(parent):
		// As in /conversations.history, /documents:batchGet and /shop.v1.Orders/ListOrders.
		if namesARead(last) {
			return event.Read
		}
	case strings.HasPrefix(last, "get") || strings.HasPrefix(last, "describe"):
		// Other verbs are nouns too: a POST to /list_items may well make one.
		if onlyReads(wordsOf(last), []string{"get", "describe"}) {
			return event.Read
		}
	}
	return ""
}
