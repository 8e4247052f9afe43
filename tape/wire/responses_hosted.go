package wire

import (
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// HostedCalls names the MCP tools that the provider itself called, with success, while it made an answer.
func HostedCalls(answer *event.Answer) (tools []string) {
	for _, hosted := range answer.Hosted {
		switch it := gjson.Parse(hosted.Item); it.Get("type").Str {
		case "mcp_call", "mcp_tool_use", "mcp_server_tool_call": // OpenAI's, Anthropic's and Gemini's
			if !hostedFailed(it) && !hasFailedResult(answer, it.Get("id").Str) {
				tools = append(tools, it.Get("name").Str)
			}
		}
	}
	return tools
}

// HostedTools lists the MCP tools that the provider found for an answer, as their servers describe them.
func HostedTools(answer *event.Answer) (tools []OfferedTool) {
	for _, hosted := range answer.Hosted {
		if gjson.Get(hosted.Item, "type").Str != "mcp_list_tools" {
			continue
		}
		for tool := range elements(gjson.Get(hosted.Item, "tools")) {
			offered, hints := OfferedTool{Name: tool.Get("name").Str, Class: event.Write}, tool.Get("annotations")
			if either(hints, "read_only", "readOnlyHint").Bool() {
				offered.Class = event.Read
			} else if hints.Get("idempotentHint").Bool() {
				offered.Class = event.Idempotent
			}
			tools = append(tools, offered)
		}
	}
	return tools
}

// hasFailedResult looks where Anthropic reports a hosted call's failure: in a block of its own.
func hasFailedResult(answer *event.Answer, id string) bool {
	return slices.ContainsFunc(answer.Hosted, func(hosted event.Hosted) bool {
		return gjson.Get(hosted.Item, "is_error").Bool() && gjson.Get(hosted.Item, "tool_use_id").Str == id
	})
}

func hostedFailed(item gjson.Result) bool {
	return item.Get("error").Type != gjson.Null || item.Get("status").Str == "failed"
}

// keepApproved ties each hosted call that needed approval to the approval in this
// request's history, and drops it if there is none: the provider would not make it.
func (r *Request) keepApproved(answer *event.Answer) {
	var kept []event.Hosted
	var used []string
	for _, hosted := range answer.Hosted {
		if gjson.Get(hosted.Item, "approval_request_id").Str != "" {
			approval := r.approvalOf(gjson.Get(hosted.Item, "name").Str, used)
			if approval == nil {
				continue
			}
			used = append(used, approval.ID)
			hosted.Item, _ = sjson.Set(hosted.Item, "approval_request_id", callItemID(approval))
		}
		kept = append(kept, hosted)
	}
	answer.Hosted = kept
}

// approvalOf finds a request to use a tool, in the model's last answer, that the agent has granted.
func (r *Request) approvalOf(tool string, except []string) *event.ToolCall {
	at := lastAnswer(r.Messages)
	if at < 0 {
		return nil
	}
	calls := r.Messages[at].Calls
	for i := range calls {
		kind, _ := kindOf(&calls[i])
		result, answered := FindResult(calls, i, r.Messages[at+1:])
		if kind == approvalRequest && calls[i].Name == tool && answered && !result.Failed &&
			!slices.Contains(except, calls[i].ID) {
			return &calls[i]
		}
	}
	return nil
}
