package wire

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// The kinds of item in the Responses API, from the ResponseOutputItem and
// ResponseInputItem types of OpenAI's SDKs.

// A callKind is a kind of item that the agent must carry out and answer.
type callKind struct {
	kind   string
	result string // the kind of item that answers it
	prefix string // of its id
	// A tool that the agent defines has its arguments as text in one member, which events of this name stream.
	member, events string
	// One that OpenAI defines has a fixed name. Its arguments are an object of these members of the item.
	tool    string
	members []string
}

var (
	functionCall = &callKind{
		kind: "function_call", result: "function_call_output", prefix: "fc_",
		member: "arguments", events: "response.function_call_arguments",
	}
	customCall = &callKind{
		kind: "custom_tool_call", result: "custom_tool_call_output", prefix: "ctc_",
		member: "input", events: "response.custom_tool_call_input",
	}
	approvalRequest = &callKind{
		kind: "mcp_approval_request", result: "mcp_approval_response", prefix: "mcpr_", member: "arguments",
	}
	shellCall = builtIn("shell", "sh_", "action")
)

var callKinds = []*callKind{
	functionCall, customCall, approvalRequest, shellCall,
	builtIn("local_shell", "lsh_", "action"),
	builtIn("apply_patch", "apc_", "operation"),
	builtIn("computer", "cu_", "action", "actions"),
	builtIn("video_metadata", "vm_", "file_id", "video_id"),
	builtIn("video_read", "vr_", "file_id", "video_id", "start_seconds", "end_seconds"),
	{
		kind: "tool_search_call", result: "tool_search_output", prefix: "tsc_",
		tool: "tool_search", members: []string{"arguments"},
	},
}

func builtIn(tool, prefix string, members ...string) *callKind {
	return &callKind{kind: tool + "_call", result: tool + "_call_output", prefix: prefix, tool: tool, members: members}
}

// builtInName is the name of the calls to a type of tool, if it is one that OpenAI defines and the agent runs.
func builtInName(toolType string) string {
	toolType = strings.TrimSuffix(toolType, "_use_preview")
	for _, k := range callKinds {
		if k.tool == toolType {
			return k.tool
		}
	}
	return ""
}

// findKind returns the kind of call that an item is or answers, or nil.
func findKind(kind string) *callKind {
	for _, k := range callKinds {
		if kind == k.kind || kind == k.result {
			return k
		}
	}
	return nil
}

// kindOf says how a call goes on this wire. A form from another wire, or a built-in
// tool under a name that a model made up, can only be a plain function call.
func kindOf(call *event.ToolCall) (kind *callKind, form gjson.Result) {
	if call.Form == "" {
		return functionCall, form
	}
	form = gjson.Parse(call.Form)
	if kind = findKind(form.Get("type").Str); kind == nil || kind.tool != "" && kind.tool != call.Name {
		return functionCall, gjson.Result{}
	}
	return kind, form
}

// IsFunctionCall reports whether the model wrote a call's arguments as JSON of its own, which it can get
// wrong. A custom tool takes free text, and the provider itself shapes the call of a built-in one.
func IsFunctionCall(call *event.ToolCall) bool {
	kind, _ := kindOf(call)
	return kind == functionCall && gjson.Get(call.Form, "type").Str != chatCustom
}

// hostedStages lists the kinds of item that ask nothing of the agent, each
// with the events that a stream sends while the provider works on it.
var hostedStages = map[string][]string{
	"web_search_call":       {"in_progress", "searching", "completed"},
	"file_search_call":      {"in_progress", "searching", "completed"},
	"code_interpreter_call": {"in_progress", "interpreting", "completed"},
	"image_generation_call": {"in_progress", "generating", "completed"},
	"mcp_call":              {"in_progress", "completed"},
	"mcp_list_tools":        {"in_progress", "completed"},
	"compaction":            {"compacting"},

	"program": nil, "program_output": nil, "clock_call": nil, "clock_call_output": nil, "additional_tools": nil,
	"current_time_reminder": nil, "reasoning_deadline": nil, "configuration_update": nil,
}

// UnknownItem returns the kind of an answer's first item that mishap does not
// understand, or "". Such an item may ask the agent to act, or may have acted itself.
func UnknownItem(wire string, answer *event.Answer) string {
	if wire != (responses{}).Name() {
		return ""
	}
	for _, hosted := range answer.Hosted {
		kind := gjson.Get(hosted.Item, "type").Str
		if _, known := hostedStages[kind]; !known && findKind(kind) == nil {
			return kind
		}
	}
	return ""
}
