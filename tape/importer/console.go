package importer

import "strings"

// console is what the ConsoleSpanExporter of OpenTelemetry's Python SDK prints.
var console = &recordFormat{
	name: "OpenTelemetry's Python console",
	locate: func(o *object) (place, bool) {
		if !o.members["context"].Get("span_id").Exists() || !o.members.has("start_time") {
			return place{}, false
		}
		at := consolePlace(o.members)
		at.process = readAttributes(o.members["resource"].Get("attributes"))
		return at, true
	},
	span: func(json attributes) *span {
		s := newSpan(consolePlace(json), bareID(json["context"].Get("span_id").Str), bareID(json.text("parent_id")))
		s.name, s.attributes = json.text("name"), readAttributes(json["attributes"])
		s.serves, s.failed = isServing(json.text("kind")), json["status"].Get("status_code").Str == "ERROR"
		s.attributes.fill(attributes{"exception.message": json["status"].Get("description")})
		s.addEvents(json["events"])
		return s
	},
}

func consolePlace(json attributes) place {
	return place{
		trace: bareID(json["context"].Get("trace_id").Str),
		start: parseTime(json["start_time"]), end: parseTime(json["end_time"]),
	}
}

func bareID(id string) string { return strings.TrimPrefix(id, "0x") }
