package importer

import (
	"strings"

	"github.com/tidwall/gjson"
)

// langfuse reads observations. Its UI and API spell their fields in camel case; its blob exports and Python SDK do not.
var langfuse = &recordFormat{
	name: "Langfuse",
	locate: func(o *object) (place, bool) {
		json := o.members
		if json["type"].Type != gjson.String || !json.has("traceId", "trace_id") || !json.has("startTime", "start_time") {
			return place{}, false
		}
		at := langfusePlace(json)
		at.process = langfuseMetadata(json, "resourceAttributes")
		return at, true
	},
	span: func(json attributes) *span {
		s := newSpan(langfusePlace(json), json.text("id"), json.text("parentObservationId", "parent_observation_id"))
		metadata, usage := unquote(json["metadata"]), unquote(json.first("usageDetails", "usage_details", "usage"))
		// A span that came by OpenTelemetry keeps its attributes, but for those that became its input and output.
		s.name, s.attributes = json.text("name"), langfuseMetadata(json, "attributes")
		s.failed = json.text("level") == "ERROR"
		s.attributes.fill(attributes{
			"input.value": unwrapText(json["input"]), "output.value": unwrapText(json["output"]),
			"exception.message": json.first("statusMessage", "status_message"),
			"session.id":        json.first("sessionId", "session_id"),
			"thread_id":         metadata.Get("thread_id"),
		})
		switch json.text("type") {
		case "GENERATION":
			s.attributes.fill(attributes{
				"gen_ai.operation.name":     textValue("chat"),
				"gen_ai.request.model":      json.first("model", "providedModelName", "provided_model_name"),
				"gen_ai.usage.input_tokens": usage.Get("input"), "gen_ai.usage.output_tokens": usage.Get("output"),
			})
		case "TOOL":
			s.attributes.fill(attributes{"gen_ai.operation.name": textValue("execute_tool")})
		case "EVENT":
			s.end = s.start
		}
		return s
	},
}

func langfusePlace(json attributes) place {
	return place{
		trace: json.text("traceId", "trace_id"),
		start: parseTime(json.first("startTime", "start_time")), end: parseTime(json.first("endTime", "end_time")),
	}
}

// langfuseMetadata returns a group of the metadata, which is an object, JSON in a string, or keys with its prefix.
func langfuseMetadata(json attributes, group string) attributes {
	found := attributes{}
	for key, value := range unquote(json["metadata"]).ForEach {
		if key.Str == group {
			found.fill(readAttributes(unquote(value)))
		} else if name, ok := strings.CutPrefix(key.Str, group+"."); ok {
			found[name] = value
		}
	}
	return found
}

// unwrapText undoes a second encoding of a string as JSON.
func unwrapText(value gjson.Result) gjson.Result {
	if strings.HasPrefix(value.Str, `"`) && gjson.Valid(value.Str) {
		return gjson.Parse(value.Str)
	}
	return value
}

// langfuseTrace knows the record of a whole trace, which alone may have its session.
func langfuseTrace(o *object) (id, session string, ok bool) {
	json := o.members
	ok = json.has("timestamp") && json.has("sessionId", "session_id") && json.has("id") && !json.has("traceId", "trace_id")
	if !ok {
		return "", "", false
	}
	return json.text("id"), json.text("sessionId", "session_id"), true
}
