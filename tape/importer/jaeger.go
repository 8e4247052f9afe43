package importer

import (
	"time"

	"github.com/tidwall/gjson"
)

// jaeger is what Jaeger's query API serves, and its UI downloads.
var jaeger = &recordFormat{
	name: "Jaeger JSON",
	locate: func(o *object) (place, bool) {
		if !o.members.has("operationName") || !o.members.has("spanID") {
			return place{}, false
		}
		at := jaegerPlace(o.members)
		if own := o.members["process"]; own.IsObject() {
			at.process = jaegerProcess(own)
		}
		return at, true
	},
	span: func(json attributes) *span {
		at := jaegerPlace(json)
		s := newSpan(at, json.text("spanID"), json.text("parentSpanID"))
		for _, reference := range json["references"].ForEach {
			if reference.Get("traceID").Str == at.trace && (s.parentID == "" || reference.Get("refType").Str == "CHILD_OF") {
				s.parentID = reference.Get("spanID").Str
			}
		}
		a := readAttributes(json["tags"])
		s.name, s.attributes, s.serves = json.text("operationName"), a, isServing(a.text("span.kind"))
		s.failed = a["error"].Bool() || a.text("otel.status_code") == "ERROR"
		a.fill(attributes{"exception.message": a["otel.status_description"]})
		for _, log := range json["logs"].ForEach {
			fields := readAttributes(log.Get("fields"))
			s.add(fields.text("event"), fields)
		}
		return s
	},
}

func jaegerPlace(json attributes) place {
	start := unixTime(json["startTime"], time.Microsecond)
	return place{
		trace: json.text("traceID"), processKey: json.text("processID"),
		start: start, end: start.Add(time.Duration(json["duration"].Int()) * time.Microsecond),
	}
}

// jaegerProcesses returns those of a trace by their keys, or nil for any other object.
func jaegerProcesses(json attributes) map[string]attributes {
	if !json["processes"].IsObject() {
		return nil
	}
	processes := map[string]attributes{}
	for key, process := range json["processes"].ForEach {
		processes[key.Str] = jaegerProcess(process)
	}
	return processes
}

func jaegerProcess(json gjson.Result) attributes {
	resource := readAttributes(json.Get("tags"))
	resource["service.name"] = json.Get("serviceName")
	return resource
}
