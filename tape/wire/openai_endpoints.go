package wire

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// OpenAIStore is the wire of the calls that manage what OpenAI holds for an agent: its stored
// responses and its conversations. They ask nothing of a model, and are no effects.
const OpenAIStore = "openai-store"

const (
	getResponse        = "GET /responses/*"
	deleteResponse     = "DELETE /responses/*"
	cancelResponse     = "POST /responses/*/cancel"
	listInput          = "GET /responses/*/input_items"
	createConversation = "POST /conversations"
	getConversation    = "GET /conversations/*"
	updateConversation = "POST /conversations/*"
	deleteConversation = "DELETE /conversations/*"
	createItems        = "POST /conversations/*/items"
	getItems           = "GET /conversations/*/items"
	getItem            = "GET /conversations/*/items/*"
	deleteItem         = "DELETE /conversations/*/items/*"
)

var storeCalls = []string{
	getResponse, deleteResponse, cancelResponse, listInput, createConversation, getConversation,
	updateConversation, deleteConversation, createItems, getItems, getItem, deleteItem,
}

type storeCall struct {
	name     string
	base     string // the URL up to the name's path
	id, item string
	query    url.Values
	body     gjson.Result
}

func storeCallOf(request *event.Request) (call storeCall, ok bool) {
	address := pathOf(request.URL)
	at := max(strings.LastIndex(address, "/responses/"), strings.LastIndex(address, "/conversations"))
	if at < 0 {
		return call, false
	}
	segments := strings.Split(address[at:], "/")
	for i, id := range []*string{&call.id, &call.item} {
		if place := 2 + 2*i; place < len(segments) {
			*id, segments[place] = segments[place], "*"
		}
	}
	_, query, _ := strings.Cut(request.URL, "?")
	call.name, call.base = request.Method+" "+strings.Join(segments, "/"), address[:at]
	call.query, _ = url.ParseQuery(query) // the pairs that parse are still there
	call.body = object(request.Body)
	// Any other member means a service of the same name, such as a help desk.
	for member := range members(call.body) {
		if member != "items" && member != "metadata" {
			return call, false
		}
	}
	return call, slices.Contains(storeCalls, call.name)
}

// Serve answers a call on the [OpenAIStore] wire. It reports false if that is
// about something from before the tape. What it holds changes only with Note.
func (t *Threads) Serve(request *event.Request) (Response, bool) {
	call, ok := storeCallOf(request)
	if !ok {
		return Response{}, false
	}
	defer t.lock()()
	if strings.Contains(call.name, "/responses") {
		return t.serveResponse(call)
	}
	return t.serveConversation(call)
}

// Note takes in a call on the [OpenAIStore] wire, with the body of its 2xx reply.
func (t *Threads) Note(request *event.Request, reply []byte) {
	call, ok := storeCallOf(request)
	if !ok {
		return
	}
	defer t.lock()()
	if strings.Contains(call.name, "/responses") {
		t.noteResponse(call, object(reply))
	} else {
		t.noteConversation(call, object(reply))
	}
}

// An unsupportedAPI runs a model or its tools where mishap can neither see them nor stand in for them.
type unsupportedAPI struct{ root, wire, title string }

var unsupportedAPIs = []unsupportedAPI{
	{"assistants", "openai-assistants", "Assistants"},
	{"threads", "openai-assistants", "Assistants"},
	{"realtime", "openai-realtime", "Realtime"},
	{"live", "openai-live", "Live"},
	{"batches", "openai-batch", "Batch"},
	{"agents", "openai-agents", "Agents"},
	{"chatkit", "openai-chatkit", "ChatKit"},
	{"decisions", "openai-decisions", "Decisions"},
	{"evals", "openai-evals", "Evals"},
	{"fine_tuning", "openai-fine-tuning", "Fine-tuning"},
	{"videos", "openai-videos", "Videos"},
}

// Unsupported doubts a call to an API of a model's provider that mishap does not understand, or is nil.
func Unsupported(request *event.Request) *event.Doubt {
	at := slices.IndexFunc(unsupportedAPIs, func(api unsupportedAPI) bool { return api.wire == request.Wire })
	if at < 0 {
		return unsupportedElsewhere(request)
	}
	return &event.Doubt{
		Code: event.CodeUnsupportedWire, Subject: request.Wire,
		Reason: request.Name + " belongs to OpenAI's " + unsupportedAPIs[at].title +
			" API, which mishap does not understand",
		Remedy: "Use the Responses API or Chat Completions. " +
			"If this call is one of the agent's tools, give it a class. " +
			`In mishap.yaml, under tools: {name: "` + request.Name + `", class: write}`,
	}
}

// OpenAIWire returns the wire of a call to OpenAI that is no model call, or "". Many services have
// such paths, so it also takes OpenAI's host, its SDK, or a base URL at which a model is known to be.
func OpenAIWire(request *event.Request, servesModel func(base string) bool) string {
	isOpenAI := func(base string) bool {
		return fromOpenAISDK(request.Header) || hostedByOpenAI(base) || servesModel(base)
	}
	if call, ok := storeCallOf(request); ok && isOpenAI(call.base) {
		return OpenAIStore
	}
	address := pathOf(request.URL)
	for _, prefix := range [...]string{"/v1/", "/openai/"} {
		if at := strings.LastIndex(address, prefix); at >= 0 {
			root, _, _ := strings.Cut(address[at+len(prefix):], "/")
			for _, api := range unsupportedAPIs {
				if root == api.root && isOpenAI(address[:at+len(prefix)-1]) {
					return api.wire
				}
			}
		}
	}
	return ""
}

// OpenAIBase returns the base URL of a model call on one of OpenAI's wires.
func OpenAIBase(url string) (base string, ok bool) {
	if base, ok = strings.CutSuffix(pathOf(url), "/responses"); ok {
		return base, true
	}
	return strings.CutSuffix(pathOf(url), "/chat/completions")
}

func hostedByOpenAI(base string) bool {
	address, err := url.Parse(base)
	return err == nil && (strings.HasSuffix("."+address.Hostname(), ".api.openai.com") ||
		strings.HasSuffix(address.Hostname(), ".openai.azure.com"))
}

func fromOpenAISDK(header http.Header) bool {
	client, _, _ := strings.Cut(header.Get("User-Agent"), "/")
	return strings.HasSuffix(client, "OpenAI") || header.Get("Openai-Beta") != ""
}
