package conformance

import (
	"net/http"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/proxy/upstream"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// storedRows has OpenAI's SDKs go through a conversation, and through stored and background responses.
func storedRows(t *testing.T) (rows []row) {
	want := seen{Text: "message message message function_call function_call message completed conversation.deleted " +
		"queued completed response.in_progress cancelled 404"}
	for _, language := range []language{node, python} {
		describer, calls := classify.NewDescriber(tape.Rules{}), uint64(0)
		respond := func(request *event.Request, model *wire.Request) wire.Response {
			if model == nil {
				response, known := describer.Threads().Serve(request)
				if !known || request.Class != event.Protocol {
					t.Errorf("%s, a %s, is not served", request.Name, request.Class)
					return wire.Response{Status: http.StatusNotFound}
				}
				return response
			}
			calls++
			answer := withIDs(model, refunds, calls)
			model.Fit(answer)
			if queued, ok := model.Queued(answer); ok {
				return queued
			}
			return encode(t, model, answer)
		}
		serve := func(r *http.Request, body []byte) wire.Response {
			request := &event.Request{Method: r.Method, URL: r.URL.String(), Header: r.Header, Body: body}
			model := describer.Request(request)
			response := respond(request, model)
			reply := upstream.ReplyOf(response)
			describer.Reply(request, model, &reply, time.Time{})
			return response
		}
		rows = append(rows, row{language: language, Client: "openai", Mode: "stored", name: "all", serve: serve, check: sees(want)})
	}
	return rows
}
