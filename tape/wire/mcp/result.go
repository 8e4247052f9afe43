package mcp

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Result is what a server's response says.
type Result struct {
	Text       string
	Structured string // JSON text, if the tool gave any
	IsError    bool
	// NeedsInput means that the server goes no further until the client has answered its questions.
	NeedsInput bool
	// Task is the id of the task that the server has made of the call, in place of a result.
	Task string
	// Status is how a task stands, in the response to a request about it.
	Status Status
	Tools  []Tool // nil unless it is a list of tools
}

// Status is the state of a task.
type Status string

// The states that mishap acts on.
const (
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// A Tool is what a server says about one of its tools.
type Tool struct {
	Name  string
	Class event.Class
	// Output is the JSON Schema of its structured results, if it has one.
	Output string
}

// ResultOf reads a reply, as JSON or as a stream. It reports false if that holds no response.
func ResultOf(request *Message, body []byte) (Result, bool) {
	response, ok := responseIn(body)
	if !ok {
		return Result{}, false
	}
	value, result := response.result, Result{}
	if response.failure.Exists() {
		result = Result{Text: response.failure.Get("message").Str, IsError: true}
	} else {
		result = read(value)
	}
	switch status := Status(value.Get("status").Str); {
	case request.Method == "tasks/result" && result.IsError:
		result.Status = Failed
	case request.Method == "tasks/result":
		result.Status = Completed
	case request.Method == "tasks/get" && status == Completed && value.Get("result.isError").Bool():
		result.Status, result.Text = Failed, read(value.Get("result")).Text
	case request.Method == "tasks/get" || request.Method == "tasks/cancel":
		result.Status, result.Text = status, cmp.Or(result.Text, read(value.Get("result")).Text, value.Raw)
		result.NeedsInput = status == "input_required"
	case value.Get("resultType").Str == "task" || request.params.Get("task").Exists() && value.Get("task").Exists():
		result.Task, result.Text = cmp.Or(value.Get("taskId").Str, value.Get("task.taskId").Str), value.Raw
	}
	return result, true
}

func read(value gjson.Result) (result Result) {
	for key, member := range value.ForEach {
		switch key.Str {
		case "content", "contents":
			result.Text = joined(member.Get("#.text"))
		case "messages":
			result.Text = joined(member.Get("#.content.text"))
		case "structuredContent":
			result.Structured = member.Raw
		case "isError":
			result.IsError = member.Bool()
		case "resultType":
			result.NeedsInput = member.Str == "input_required"
		case "tools":
			result.Tools = []Tool{}
			for _, tool := range member.Array() {
				result.Tools = append(result.Tools,
					Tool{tool.Get("name").Str, hintedClass(tool.Get("annotations")), tool.Get("outputSchema").Raw})
			}
		}
	}
	result.Text = cmp.Or(result.Text, result.Structured)
	return result
}

func joined(texts gjson.Result) string {
	var all strings.Builder
	for _, text := range texts.Array() {
		all.WriteString(text.Str)
	}
	return all.String()
}

func hintedClass(annotations gjson.Result) event.Class {
	switch {
	case annotations.Get("readOnlyHint").Bool():
		return event.Read
	case annotations.Get("idempotentHint").Bool():
		return event.Idempotent
	}
	return event.Write
}
