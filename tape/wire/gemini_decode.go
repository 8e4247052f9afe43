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
	shaped, rules := false, geminiRules{request: request}
	for key, value := range members(object(body)) {
		switch key {
		case "systemInstruction", "system_instruction":
			request.instruct(cmp.Or(value.Str, partsOf(value).Text))
		case "tools":
			request.offer(repeated(value))
		case "cachedContent", "cached_content":
			rules.cached = value.Str != ""
		case "contents":
			shaped = value.Type == gjson.JSON
			for content := range elements(repeated(value)) {
				read := partsOf(content)
				rules.content(&read)
				request.addPart(read.Message)
			}
		default:
			request.Form.read(key, value)
		}
	}
	if !shaped {
		return nil, false
	}
	rules.finish()
	return request, true
}

// repeated reads a list, for which Google also accepts a single object.
func repeated(value gjson.Result) gjson.Result {
	if value.IsObject() {
		return gjson.Parse("[" + value.Raw + "]")
	}
	return value
}

// A geminiContent is one element of a history, or one chunk of an answer.
type geminiContent struct {
	Message
	parts         int
	thought       event.Thought // the text of its thoughts, and its last signature
	callSignature string        // the one on its first call
}

func partsOf(content gjson.Result) (c geminiContent) {
	c.Role = User
	var text joiner
	for part := range elements(repeated(content.Get("parts"))) {
		c.parts++
		var words, signature string
		isThought, calls := false, len(c.Calls)
		for key, value := range members(part) {
			switch key {
			case "text":
				words = value.Str
			case "thought":
				isThought = value.Bool()
			case "thoughtSignature", "thought_signature":
				signature = value.Str
			case "functionCall", "function_call":
				if name := value.Get("name").Str; name != "" {
					c.Calls = append(c.Calls, event.ToolCall{
						ID: value.Get("id").Str, Name: name, Arguments: cmp.Or(jsonText(value.Get("args")), "{}"),
					})
				}
			case "functionResponse", "function_response":
				if value.IsObject() {
					c.Results = append(c.Results, ToolResult{
						ID: value.Get("id").Str, Name: value.Get("name").Str, Content: jsonText(value.Get("response")),
					})
				}
			}
		}
		if isThought {
			c.thought.Text += words
		} else {
			c.Text = text.join(c.Text, words)
		}
		c.thought.Signature = cmp.Or(signature, c.thought.Signature)
		if calls == 0 && len(c.Calls) > 0 {
			c.callSignature = signature
		}
	}
	if role := content.Get("role").Str; strings.EqualFold(role, "model") || role == "assistant" || len(c.Calls) > 0 {
		c.Role = Assistant
	}
	return c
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
	"TOO_MANY_TOOL_CALLS",
}

func (d *draft) candidate(candidate gjson.Result) {
	content, called := partsOf(candidate.Get("content")), len(d.Calls) > 0
	d.take(content.Message)
	if thought := content.thought; thought != (event.Thought{}) {
		// An answer has one thought, whose signature is the one that must come back: that of its first call.
		d.think(0, event.Thought{Text: thought.Text})
		if kept := &d.Reasoning[0].Signature; !called {
			*kept = cmp.Or(content.callSignature, thought.Signature, *kept)
		}
	}
	reason := either(candidate, "finishReason", "finish_reason")
	name := reason.String()
	if number := reason.Int(); reason.Type == gjson.Number && number >= 0 && number < int64(len(geminiReasons)) {
		name = geminiReasons[number]
	}
	if name != "" && name != "FINISH_REASON_UNSPECIFIED" {
		d.end(finishAmong(name, event.FinishOther))
	}
}
