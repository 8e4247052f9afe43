package reports

import (
	"encoding/json"
	"io"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

type shownCall struct {
	N         int             `json:"n"`
	Kind      event.Peer      `json:"kind"`
	Wire      string          `json:"wire"`
	Name      string          `json:"name"`
	Method    string          `json:"method"`
	URL       string          `json:"url"`
	Task      string          `json:"task,omitempty"`
	Class     event.Class     `json:"class,omitempty"`
	Key       string          `json:"key,omitempty"`
	Step      string          `json:"step,omitempty"`
	Match     event.Match     `json:"match,omitempty"`
	Faults    []string        `json:"faults"`
	Effect    event.Effect    `json:"effect,omitempty"`
	Status    int             `json:"status"`
	End       event.Ending    `json:"end,omitempty"`
	Failed    bool            `json:"failed"`
	Text      string          `json:"text,omitempty"`
	ToolCalls []shownToolCall `json:"tool_calls"`
}

type shownToolCall struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

// ShowJSON writes one entry for each request of a tape, in order. Of the
// options it uses the key.
func ShowJSON(w io.Writer, t *tape.Tape, options ShowOptions) error {
	s := &tapePrinter{story: newStory(t.Events), options: options}
	if err := s.checkKey(); err != nil {
		return err
	}
	var calls []shownCall
	for i := range t.Events {
		e := &t.Events[i]
		if call := s.callOf(e); e.Kind == event.KindRequest && (s.options.Key == "" || s.follows(e, call)) {
			calls = append(calls, showCall(call))
		}
	}
	shown := map[string]any{"calls": calls}
	if requests := showRequests(t.Events); len(requests) > 0 {
		shown["requests"] = requests
	}
	return writeJSON(w, shown)
}

func showCall(call *event.Exchange) shownCall {
	request := call.Request
	shown := shownCall{
		N: call.N, Task: call.Task, Kind: request.Peer, Wire: request.Wire, Name: request.Name, Class: request.Class,
		Method: request.Method, URL: request.URL, Key: request.Key,
		Step: request.Step, Match: request.Match,
	}
	for _, fault := range call.Faults {
		shown.Faults = append(shown.Faults, fault.Name)
	}
	if call.Outcome != nil {
		shown.Effect = call.Outcome.Effect
	}
	if call.Reply == nil {
		return shown
	}
	shown.Status = call.Reply.Status
	shown.End = call.Reply.End
	shown.Failed = failed(call.Reply)
	if answer := call.Reply.Answer; answer != nil {
		shown.Text = answer.Text
		for _, toolCall := range answer.Calls {
			var arguments any = toolCall.Arguments
			if raw := json.RawMessage(toolCall.Arguments); json.Valid(raw) {
				arguments = raw
			}
			shown.ToolCalls = append(shown.ToolCalls, shownToolCall{toolCall.ID, toolCall.Name, arguments})
		}
	}
	return shown
}
