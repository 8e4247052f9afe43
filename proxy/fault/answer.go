package fault

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func (h *Hit) encoder() (wire.Encoder, bool) {
	if h.Call.Model == nil {
		return nil, false
	}
	encoder, ok := h.Call.Model.Codec.(wire.Encoder)
	return encoder, ok
}

// An edit changes a model's answer and describes the change, or returns "" if
// the answer does not suit it.
type edit func(answer *event.Answer, p Params) (detail string)

// apply is the whole of a fault that only edits the answer.
func (e edit) apply(h *Hit) *event.Reply {
	edited, _ := e.try(h)
	return edited
}

// try forwards the call, and edits the answer if that suits it.
func (e edit) try(h *Hit) (_ *event.Reply, fired bool) {
	reply := h.Forward()
	encoder, ok := h.encoder()
	if !ok || reply.Status/100 != 2 {
		return reply, false
	}
	original := reply.Answer
	if original == nil {
		if original, ok = encoder.DecodeAnswer(reply.Body()); !ok {
			return reply, false
		}
	}
	answer := *original
	answer.Calls = slices.Clone(answer.Calls)
	detail := e(&answer, h.Params)
	if detail == "" {
		return reply, false
	}
	response, err := encoder.EncodeAnswer(h.Call.Model, &answer)
	if err != nil {
		return reply, false
	}
	h.Fire(detail)
	return encoded(response), true
}

// unlessForbidden is apply for a slip. Without a plan, only the answer shows whether the request rules it out.
func (e edit) unlessForbidden(slip event.Slip) func(*Hit) *event.Reply {
	return func(h *Hit) *event.Reply {
		return edit(func(answer *event.Answer, p Params) string {
			var tool string
			if call := lastCall(answer); call != nil {
				if tool = call.Name; slip == event.SlipArguments && !wire.IsFunctionCall(call) {
					return ""
				}
			}
			if h.Call.Request.Aim == "" && slices.Contains(h.Call.Model.Forbids(tool), slip) {
				return ""
			}
			return e(answer, p)
		}).apply(h)
	}
}

// newCallID is an id for a call that a fault adds to an answer.
func (h *Hit) newCallID(position int) string {
	seed := fnv.New64a()
	seed.Write([]byte(strconv.Itoa(h.Call.N) + "/" + strconv.Itoa(position)))
	return h.Call.Model.NewID(wire.CallID, seed.Sum64())
}

// fits tries the edit on a sample answer, to learn whether the request's wire could carry it.
func (e edit) fits(request *event.Request, p Params) bool {
	codec, _ := wire.Lookup(request.Wire)
	encoder, ok := codec.(wire.Encoder)
	if !ok {
		return false
	}
	sample := event.Answer{Finish: event.FinishStop}
	if request.Aim == "" || request.Aim == event.AimAnswer {
		sample.Text = "two words"
	}
	if request.Aim != event.AimAnswer {
		sample.Calls = []event.ToolCall{{ID: "id", Name: "tool", Arguments: `{"amount":49.99}`}}
	}
	if e(&sample, p) == "" {
		return false
	}
	_, err := encoder.EncodeAnswer(wire.Outline(codec, request), &sample)
	return err == nil
}

func lastCall(answer *event.Answer) *event.ToolCall {
	if len(answer.Calls) == 0 {
		return nil
	}
	return &answer.Calls[len(answer.Calls)-1]
}

// cutContent cuts the last tool call's arguments or, without one, the text.
func cutContent(answer *event.Answer) string {
	if call := lastCall(answer); call != nil {
		call.Arguments = cutArguments(call.Arguments)
		return "inside the arguments, at " + call.Arguments[max(0, len(call.Arguments)-40):]
	}
	answer.Text = firstHalf(answer.Text)
	return "inside the text"
}

// cutArguments cuts inside the last value, where a lenient parser will see another one: 49.99 becomes 4.
func cutArguments(text string) string {
	var last gjson.Result
	gjson.Parse(text).ForEach(func(_, value gjson.Result) bool {
		last = value
		return true
	})
	if last.Raw == "" {
		return text[:min(1, len(text))]
	}
	head := text[:strings.LastIndex(text, last.Raw)]
	switch last.Type {
	case gjson.JSON:
		return head + cutArguments(last.Raw)
	case gjson.Number:
		return head + last.Raw[:1+strings.Count(last.Raw[:1], "-")]
	default:
		return head + strings.TrimRight(firstHalf(last.Raw), `\`)
	}
}

func firstHalf(text string) string {
	end := len(text) / 2
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// again is the whole of a fault in which the model never moves past one
// decision. Vary, if set, disguises each repeat.
func again(detail string, vary func(answer *event.Answer, round int)) func(*Hit) *event.Reply {
	return func(h *Hit) *event.Reply {
		return edit(func(answer *event.Answer, _ Params) string {
			if h.Memo.Answer == nil {
				if len(answer.Calls) == 0 {
					return ""
				}
				h.Memo.Answer = &event.Answer{Calls: slices.Clone(answer.Calls), Reasoning: answer.Reasoning}
				return detail
			}
			request := h.Call.Model
			withdrawn := func(call event.ToolCall) bool { return request.Previous == "" && !request.Offers(call.Name) }
			if !request.Form.Permits(h.Memo.Answer.Calls) || slices.ContainsFunc(h.Memo.Answer.Calls, withdrawn) {
				return ""
			}
			answer.Finish, answer.Text, answer.Calls = event.FinishStop, "", slices.Clone(h.Memo.Answer.Calls)
			if !slices.ContainsFunc(answer.Reasoning, func(t event.Thought) bool { return t.Signature != "" }) {
				answer.Reasoning = h.Memo.Answer.Reasoning // some providers want a signature back with every call
			}
			for i := range answer.Calls {
				answer.Calls[i].ID = h.newCallID(i)
			}
			if vary != nil {
				vary(answer, h.Memo.Firings)
			}
			if request.Form.JSON || request.Form.Choice == wire.ToolRequired {
				answer.Text = ""
			}
			return detail
		}).apply(h)
	}
}
