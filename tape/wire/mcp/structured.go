package mcp

import (
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/wire/schema"
)

// structured returns the structured content to go with a tool's new text. It follows the
// text as far as the tool's output schema allows, as clients refuse whatever breaks that.
func structured(was Result, text, output string) string {
	if was.IsError || was.Structured == "" && output == "" {
		return was.Structured
	}
	allowed, err := schema.Parse(output)
	if err != nil {
		return was.Structured
	}
	// Servers wrap a result that is no object in one, as {"result": "..."}.
	fields := gjson.Parse(was.Structured).Map()
	for name, value := range fields {
		wrapped := "{" + quote(name) + ":" + quote(text) + "}"
		if len(fields) == 1 && value.Type == gjson.String && value.Str == was.Text && allowed.Allows(wrapped) {
			return wrapped
		}
	}
	if gjson.Parse(text).IsObject() && allowed.Allows(text) {
		return oneLine(text)
	}
	if was.Structured != "" {
		return was.Structured
	}
	instance, _ := allowed.Instance(text)
	return instance
}
