package soundness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A world is the real model and shop that an agent is recorded against, one call at a time.
type world struct {
	*shape
	made  int
	polls map[string]int
	// How far the model has got.
	turn, rounds int
}

type object = map[string]any

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	out := httptest.NewRecorder()
	request, isModel := wire.Recognize(r.URL.String(), body)
	if !isModel {
		out.Header().Set("Content-Type", "application/json")
		err = json.NewEncoder(out).Encode(w.shop(r))
		return out.Result(), err
	}
	answer := w.model(request)
	answer.ID, answer.Finish = "chatcmpl-1", event.FinishStop
	encoded, err := wire.OpenAIChat.EncodeAnswer(request, answer)
	out.Header().Set("Content-Type", encoded.Header.Get("Content-Type"))
	out.Body.Write(bytes.Join(encoded.Chunks, nil))
	return out.Result(), err
}

func (w *world) shop(r *http.Request) object {
	switch route := r.URL.Path; {
	case r.Method == http.MethodPost:
		w.made++
		return object{"id": w.id(route[1:], w.made), "status": "accepted"}
	case strings.HasPrefix(route, "/exports/"):
		if w.polls[route]++; w.polls[route] < w.Polls {
			return object{"status": "running"}
		}
		return object{"status": "done"}
	case route == "/payments":
		page := 0
		for n := range w.Pages {
			if r.URL.Query().Get("cursor") == fmt.Sprint(w.id("cursor", n)) {
				page = n
			}
		}
		listed := object{"status": "listed", "payments": []any{w.id("payment", page)}}
		if page+1 < w.Pages {
			listed["next"] = w.id("cursor", page+1)
		}
		return listed
	default:
		return object{"status": "paid", "order": path.Base(route)}
	}
}

func (w *world) model(request *wire.Request) *event.Answer {
	switch {
	case strings.HasPrefix(request.Messages[0].Text, "Classify"):
		return &event.Answer{Text: "billing"}
	case strings.HasPrefix(request.LastMessage(), "Sum up"):
		return &event.Answer{Text: fmt.Sprintf("We have got as far as order %s.", w.order(2*w.turn-2))}
	case len(request.Tools) == 0:
		return &event.Answer{Text: "A damaged parcel"}
	}
	turn, rounds, latestID := w.turn, w.rounds, "none"
	for _, message := range request.Messages {
		for _, result := range message.Results {
			if id := gjson.Get(result.Content, "id"); id.Exists() {
				latestID = id.String()
			}
		}
	}
	if w.rounds++; rounds == len(w.Turns[turn]) {
		w.turn, w.rounds = turn+1, 0
		return &event.Answer{Text: fmt.Sprintf("That is all for order %s.", w.order(2*turn))}
	}
	answer := new(event.Answer)
	for _, j := range w.Turns[turn][rounds] {
		arguments := object{"order": w.id("order", j.Order)}
		switch j.Tool {
		case "refund":
			arguments["amount"], arguments["reason"] = 49.99, "the parcel arrived damaged"
		case "email":
			arguments["text"] = "We have dealt with your order. Your reference is " + latestID + "."
		}
		text, _ := json.Marshal(arguments)
		w.made++
		answer.Calls = append(answer.Calls,
			event.ToolCall{ID: fmt.Sprint("call_", w.made), Name: j.Tool, Arguments: string(text)})
	}
	return answer
}
