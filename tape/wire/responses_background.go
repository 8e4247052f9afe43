package wire

import (
	"hash/fnv"
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// A background response is one model call in several requests. The first only gets an id. Each
// request that fetches it is that same model call, until one has delivered the whole answer.

// Awaits reports whether a reply says that the answer to a background request is to be fetched later.
func (t *Threads) Awaits(request *Request, body []byte) bool {
	if !request.Background || request.Stream {
		return false
	}
	response := object(body)
	if status := response.Get("status").Str; status != "queued" && status != "in_progress" || !valid(response.Raw) {
		return false
	}
	defer t.lock()()
	t.await(response.Get("id").Str, request)
	return true
}

func (t *Threads) await(id string, request *Request) {
	if id != "" && request.Fetches == "" {
		t.jobs[strings.Clone(id)] = request
	}
}

// Fetched returns the model call whose answer a request fetches, if the agent has yet to get that.
func (t *Threads) Fetched(request *event.Request) (*Request, bool) {
	if request.Method != http.MethodGet || !strings.Contains(request.URL, "/responses/") {
		return nil, false
	}
	call, _ := storeCallOf(request)
	defer t.lock()()
	job := t.jobs[call.id]
	if job == nil || call.name != getResponse {
		return nil, false
	}
	fetch := job.fetching(call.query)
	fetch.Fetches = call.id
	return fetch, true
}

// Queued returns the reply that gives only the id of the answer, if the request is to get no more.
func (r *Request) Queued(answer *event.Answer) (Response, bool) {
	if !r.Background || r.Stream || r.Fetches != "" {
		return Response{}, false
	}
	return newResponsesWriter(r, answer).document("queued"), true
}

// Fit changes an answer that has new ids, so that the provider could give it to this request.
func (r *Request) Fit(answer *event.Answer) {
	if r.Fetches != "" {
		answer.ID = r.Fetches
	}
	if r.Background { // a stream that is resumed must go on with the ids that it began with
		seed := fnv.New64a()
		seed.Write([]byte(answer.ID))
		for i := range answer.Calls {
			answer.Calls[i].ID = r.NewID(CallID, seed.Sum64()+uint64(i))
		}
	}
	if r.Codec == OpenAIChat && isOlderCall(answer.Calls) {
		answer.Calls[0].ID = ""
	}
	if r.Codec == (responses{}) {
		r.keepApproved(answer)
	}
}
