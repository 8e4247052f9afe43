package wire

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/tidwall/gjson"
)

// A joiner concatenates. Adding to its last result copies only what is added.
type joiner struct{ text *strings.Builder }

func (j *joiner) join(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	if j.text == nil || j.text.String() != first {
		j.text = new(strings.Builder)
		j.text.WriteString(first)
	}
	j.text.WriteString(second)
	return j.text.String()
}

// instruct adds to the system prompt.
func (r *Request) instruct(text string) {
	if r.System != "" && text != "" {
		text = "\n" + text
	}
	r.System = r.system.join(r.System, text)
}

// add appends a message. Results that follow one another share a message.
func (r *Request) add(message Message) {
	if n := len(r.Messages); n > 0 && len(message.Results) > 0 && message.Text == "" {
		if last := &r.Messages[n-1]; len(last.Results) > 0 && last.Text == "" {
			last.Results = append(last.Results, message.Results...)
			return
		}
	}
	r.Messages = append(r.Messages, message)
}

// addPart appends a message and joins an answer that the client split into several.
func (r *Request) addPart(message Message) {
	n := len(r.Messages)
	if n == 0 || message.Role != Assistant || r.Messages[n-1].Role != Assistant {
		r.add(message)
		return
	}
	last := &r.Messages[n-1]
	last.Text = r.said.join(last.Text, message.Text)
	last.Calls = append(last.Calls, message.Calls...)
}

// segmentAfter returns the part of a path that follows a marker.
func segmentAfter(path, marker string) string {
	_, rest, _ := strings.Cut(path, marker)
	segment, _, _ := strings.Cut(rest, "/")
	return segment
}

// An offering is a list of tools, as it was sent and as it was read.
type offering struct {
	text  string
	tools []Tool
}

// offerings holds recent ones, by length: an agent sends the same list with every call.
var offerings [61]atomic.Pointer[offering]

// offer adds a list of tools, in any wire's spelling.
func (r *Request) offer(list gjson.Result) {
	slot := &offerings[len(list.Raw)%len(offerings)]
	known := slot.Load()
	if known == nil || known.text != list.Raw {
		known = &offering{text: strings.Clone(list.Raw)}
		known.read()
		slot.Store(known)
	}
	r.Tools = append(r.Tools, known.tools...)
}

func (o *offering) read() {
	for tool := range elements(gjson.Parse(o.text)) {
		o.add(tool)
		for key, value := range members(tool) {
			switch key {
			case "function", "custom", "toolSpec":
				o.add(value)
			case "functionDeclarations", "function_declarations", "tools":
				for grouped := range elements(value) {
					o.add(grouped)
				}
			}
		}
	}
}

func (o *offering) add(definition gjson.Result) {
	var tool Tool
	for key, value := range members(definition) {
		switch key {
		case "name":
			tool.Name = value.Str
		case "strict":
			tool.Strict, tool.Loose = value.Type == gjson.True, value.Type == gjson.False
		case "type":
			tool.Name = cmp.Or(tool.Name, builtInName(value.Str))
		case "description":
			tool.Description = value.Str
		case "parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema":
			tool.Schema = jsonText(value)
		case "inputSchema":
			tool.Schema = jsonText(value.Get("json"))
		}
	}
	if tool.Name != "" {
		o.tools = append(o.tools, tool)
	}
}

// Outline is as much of a request as decides which answers can be sent for it, without decoding its history.
func Outline(codec Codec, r *event.Request) *Request {
	request := &Request{Codec: codec, Stream: r.Stream}
	if codec == (bedrock{}) {
		_, action := bedrockAction(pathOf(r.URL))
		request.dialect, _ = dialectOf(action, r.Body)
	}
	return request
}
