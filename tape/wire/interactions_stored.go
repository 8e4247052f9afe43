package wire

import (
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// GeminiStore is the wire of the calls that fetch or delete an interaction of this tape's. They are no effects.
const GeminiStore = "gemini-store"

// interactionID is the one that a call fetches or deletes, or "".
func interactionID(request *event.Request) string {
	if request.Method != http.MethodGet && request.Method != http.MethodDelete {
		return ""
	}
	_, id, _ := strings.Cut(pathOf(request.URL), "/interactions/")
	return id
}

func (t *Threads) holdsInteraction(request *event.Request) bool {
	id := interactionID(request)
	if id == "" {
		return false
	}
	defer t.lock()()
	return t.gone[id] || t.ends[id].response != nil
}

// rememberInteraction returns what is to be stored of an answer, if anything.
func (t *Threads) rememberInteraction(request *Request, answer *event.Answer) *storedResponse {
	if !request.stored {
		if answer.ID != "" {
			t.gone[strings.Clone(answer.ID)] = true
		}
		return nil
	}
	delete(t.gone, answer.ID) // a stand-in may give a recorded id again
	return &storedResponse{&Request{Codec: request.Codec, Model: strings.Clone(request.Model)}, detachAnswer(answer)}
}

// ServeInteraction answers a call on the [GeminiStore] wire. It reports false if it has no whole answer to give.
func (t *Threads) ServeInteraction(request *event.Request) (Response, bool) {
	defer t.lock()()
	stored := t.ends[interactionID(request)].response
	switch {
	case stored == nil:
		return interactionNotFound(), true
	case request.Method == http.MethodDelete:
		return jsonReply("{}"), true
	}
	fetch := *stored.request
	fetch.Stream = strings.Contains(request.URL, "stream=true")
	if strings.Contains(request.URL, "last_event_id=") || isCut(stored.answer) {
		return Response{}, false
	}
	response, err := interactions{}.EncodeAnswer(&fetch, stored.answer)
	return response, err == nil
}

// NoteInteraction takes in a call on the [GeminiStore] wire that succeeded.
func (t *Threads) NoteInteraction(request *event.Request) {
	if request.Method == http.MethodDelete {
		defer t.lock()()
		id := strings.Clone(interactionID(request))
		delete(t.ends, id)
		t.gone[id] = true
	}
}

func interactionNotFound() Response {
	e := providerError{status: http.StatusNotFound, code: "not_found", message: "Requested entity was not found."}
	return interactionsFailure(e, Failure{})
}
