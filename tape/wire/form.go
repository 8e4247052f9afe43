package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Form is what a request demands of its answer. A provider keeps to it, or refuses, or stops for length.
type Form struct {
	// JSON means that any text is JSON, which keeps to Schema if that is set.
	JSON   bool
	Schema string
	Choice ToolChoice
	// Allowed, if set, names the only tools that may be called.
	Allowed []string
	// Serial means at most one tool call in an answer.
	Serial bool
	// Strict means that every tool is strict.
	Strict bool
}

// ToolChoice says whether an answer may call tools. The zero value leaves it to the model.
type ToolChoice string

// The choices.
const (
	NoTool       ToolChoice = "none"
	ToolRequired ToolChoice = "required"
)

// read takes a member of a request, in any wire's spelling, and ignores one that does not bear on the form.
func (f *Form) read(key string, value gjson.Result) {
	switch key {
	case "response_format", "responseFormat", "output_format":
		for format := range elements(repeated(value)) {
			f.readFormat(format)
		}
	case "text", "output_config":
		f.readFormat(value.Get("format"))
	case "outputConfig":
		f.readFormat(value.Get("textFormat.structure.jsonSchema"))
	case "generationConfig", "generation_config":
		for key, setting := range members(value) {
			f.read(key, setting)
		}
	case "responseMimeType", "response_mime_type":
		f.JSON = f.JSON || value.Str == "application/json"
	case "responseSchema", "response_schema", "responseJsonSchema", "response_json_schema":
		f.Schema = cmp.Or(jsonText(value), f.Schema)
	case "tool_choice", "function_call":
		f.readChoice(value)
	case "toolConfig", "tool_config":
		f.readChoice(value.Get("toolChoice"))
		f.readChoice(either(value, "functionCallingConfig", "function_calling_config"))
	case "parallel_tool_calls":
		f.Serial = value.Type == gjson.False
	}
}

func (f *Form) readFormat(format gjson.Result) {
	for key, value := range members(format) {
		switch key {
		case "type", "mime_type", "mimeType":
			f.JSON = f.JSON || strings.Contains(strings.ToLower(value.Str), "json")
		case "schema":
			f.JSON, f.Schema = true, jsonText(value)
		case "properties", "items": // Gemini's Interactions also takes the bare schema
			f.JSON, f.Schema = true, format.Raw
		case "json_schema", "text":
			f.readFormat(value)
		}
	}
}

func (f *Form) readChoice(choice gjson.Result) {
	f.readMode(choice.Str)
	for key, value := range members(choice) {
		switch key {
		case "type":
			// Any other type names a tool, perhaps one that is built in.
			if f.readMode(value.Str); !slices.Contains([]string{"auto", "none", "allowed_tools"}, value.Str) {
				f.Choice = ToolRequired
			}
		case "mode":
			f.readMode(value.Str)
			// In these modes Gemini constrains the decoding of every call.
			f.Strict = strings.EqualFold(value.Str, "any") || strings.EqualFold(value.Str, "validated")
		case "any":
			f.Choice = ToolRequired
		case "name":
			f.Choice, f.Allowed = ToolRequired, []string{value.Str}
		case "function", "custom", "tool", "allowed_tools":
			f.readChoice(value)
		case "tools", "allowedFunctionNames", "allowed_function_names":
			for tool := range elements(value) {
				name := cmp.Or(tool.Str, tool.Get("name").Str, tool.Get("*.name").Str, tool.Get("type").Str)
				f.Allowed = append(f.Allowed, name)
			}
		case "disable_parallel_tool_use":
			f.Serial = value.Bool()
		}
	}
}

func (f *Form) readMode(mode string) {
	switch strings.ToLower(mode) {
	case "none":
		f.Choice = NoTool
	case "required", "any":
		f.Choice = ToolRequired
	}
}

// MayCall reports whether the tool choice lets an answer call the tool.
func (f *Form) MayCall(name string) bool {
	return f.Choice != NoTool && (len(f.Allowed) == 0 || slices.Contains(f.Allowed, name))
}

// Permits reports whether the tool choice and the limit on parallel calls allow an answer with these calls.
func (f *Form) Permits(calls []event.ToolCall) bool {
	if len(calls) == 0 {
		return f.Choice != ToolRequired
	}
	barred := func(call event.ToolCall) bool { return !f.MayCall(call.Name) }
	return (!f.Serial || len(calls) == 1) && !slices.ContainsFunc(calls, barred)
}

// Tool returns the offered tool of that name, or the zero value.
func (r *Request) Tool(name string) Tool {
	if i := slices.IndexFunc(r.Tools, func(tool Tool) bool { return tool.Name == name }); i >= 0 {
		return r.Tools[i]
	}
	return Tool{}
}

// IsStrict reports whether the provider guarantees the name and the arguments of a call to the tool.
func (r *Request) IsStrict(name string) bool {
	tool := r.Tool(name)
	// Responses is the one API on which a function is strict unless it says otherwise.
	_, byDefault := r.Codec.(responses)
	return r.Form.Strict || tool.Strict || byDefault && !tool.Loose && tool.Schema != ""
}

// Forbids lists the slips that cannot happen in an answer whose last call is to this tool, or that has none.
func (r *Request) Forbids(tool string) (slips []event.Slip) {
	strict := tool != "" && r.IsStrict(tool)
	if strict {
		slips = append(slips, event.SlipArguments)
	}
	// OpenAI's strict mode binds a call's arguments, but not its name.
	_, isChat := r.Codec.(openAIChat)
	_, isResponses := r.Codec.(responses)
	if strict && !isChat && !isResponses || len(r.Form.Allowed) > 0 {
		slips = append(slips, event.SlipTool)
	}
	if r.Form.JSON || r.Form.Choice == ToolRequired {
		slips = append(slips, event.SlipSilence)
	}
	return slips
}
