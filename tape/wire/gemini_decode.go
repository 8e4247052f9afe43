package wire

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// gemini is Google's generateContent API, also as Vertex AI serves it.
type gemini struct{}

func (gemini) Name() string { return "gemini" }

func (c gemini) DecodeRequest(url string, body []byte) (*Request, bool) {
	path := pathOf(url)
	model, stream := strings.CutSuffix(path, ":streamGenerateContent")
	model, unary := strings.CutSuffix(model, ":generateContent")
	if !stream && !unary {
		return nil, false
	}
	request := &Request{Codec: c, Model: model[strings.LastIndexByte(model, '/')+1:], Stream: stream}
	request.array = stream && !strings.Contains(url, "alt=sse")
	shaped := false
	for key, value := range members(object(body)) {
		switch key {
		case "systemInstruction", "system_instruction":
			request.instruct(cmp.Or(value.Str, partsOf(value).Text))
		case "tools":
			request.offer(repeated(value))
		case "contents":
			shaped = value.Type == gjson.JSON
			for content := range elements(repeated(value)) {
				request.addPart(partsOf(content))
			}
		default:
			request.Form.read(key, value)
		}
	}
	if !shaped {
		return nil, false
	}
	return request, true
}

// repeated reads a list, for which Google also accepts a single object.
func repeated(value gjson.Result) gjson.Result {
	if value.IsObject() {
		return gjson.Parse("[" + value.Raw + "]")
	}
	return value
}

func partsOf(content gjson.Result) Message {
	message := Message{Role: User}
	var text joiner
	for part := range elements(repeated(content.Get("parts"))) {
		for key, value := range members(part) {
			switch key {
			case "text":
				if !part.Get("thought").Bool() {
					message.Text = text.join(message.Text, value.Str)
				}
			case "functionCall", "function_call":
				if name := value.Get("name").Str; name != "" {
					message.Calls = append(message.Calls, event.ToolCall{
						ID: value.Get("id").Str, Name: name, Arguments: cmp.Or(jsonText(value.Get("args")), "{}"),
					})
				}
			case "functionResponse", "function_response":
				if value.IsObject() {
					message.Results = append(message.Results, ToolResult{
						ID: value.Get("id").Str, Name: value.Get("name").Str, Content: jsonText(value.Get("response")),
					})
				}
			}
		}
	}
	if role := content.Get("role").Str; strings.EqualFold(role, "model") || role == "assistant" ||
		len(message.Calls) > 0 {
		message.Role = Assistant
	}
	return message
}

func (gemini) DecodeAnswer(body []byte) (*event.Answer, bool) {
	var d draft
	for frame := range frames(body) {
		for key, value := range members(frame) {
			switch key {
			case "responseId", "response_id":
				d.ID = value.Str
			case "usageMetadata", "usage_metadata":
				d.count(either(value, "promptTokenCount", "prompt_token_count").Int(),
					either(value, "candidatesTokenCount", "candidates_token_count").Int()+
						either(value, "thoughtsTokenCount", "thoughts_token_count").Int())
			case "promptFeedback", "prompt_feedback":
				if reason := either(value, "blockReason", "block_reason"); reason.Str != "" || reason.Num != 0 {
					d.end(event.FinishFiltered)
				}
			case "error":
				if value.IsObject() {
					d.end(event.FinishError)
				}
			case "candidates":
				for candidate := range elements(value) {
					if candidate.Get("index").Int() == 0 {
						d.candidate(candidate)
					}
				}
			}
		}
	}
	if d.Finish == event.Unfinished && valid(string(body)) {
		d.close() // one whole object, or an array with its closing bracket
	}
	return d.answer()
}

// geminiReasons are the finish reasons by number, for clients that ask for integer enums.
var geminiReasons = []string{
	"", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER", "LANGUAGE", "BLOCKLIST",
	"PROHIBITED_CONTENT", "SPII", "MALFORMED_FUNCTION_CALL", "IMAGE_SAFETY", "UNEXPECTED_TOOL_CALL",
}

func (d *draft) candidate(candidate gjson.Result) {
	d.take(partsOf(candidate.Get("content")))
	reason := either(candidate, "finishReason", "finish_reason")
	name := reason.String()
	if number := reason.Int(); reason.Type == gjson.Number && number >= 0 && number < int64(len(geminiReasons)) {
		name = geminiReasons[number]
	}
	if name != "" && name != "FINISH_REASON_UNSPECIFIED" {
		d.end(finishOf(name))
	}
}
