package importer

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

var otlp = format{
	name: "OTLP JSON",
	matches: func(s *source) bool {
		return slices.ContainsFunc(s.json, func(value gjson.Result) bool { return len(resources(value, 0)) > 0 })
	},
	read: func(s *source, r *recording) error {
		var all []gjson.Result
		for _, value := range s.json {
			all = append(all, resources(value, 0)...)
		}
		r.rebuild(readSpans(all))
		if len(r.exchanges) == 0 {
			return errors.New("the trace has no span of a model call; " +
				"mishap reads the GenAI, OpenLLMetry and OpenInference attributes")
		}
		return nil
	},
}

// resources finds the spans and logs of each resource in an export, which may
// be in a list or wrapped by the backend that served it.
func resources(value gjson.Result, depth int) (found []gjson.Result) {
	const deepest = 3
	if value.Type != gjson.JSON || depth > deepest {
		return nil
	}
	for key, child := range value.ForEach {
		switch key.Str {
		case "resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs":
			found = append(found, child.Array()...)
		case "interactions", "http_interactions": // a cassette may have recorded an export
		default:
			found = append(found, resources(child, depth+1)...)
		}
	}
	return found
}

type spanID struct{ trace, span string }

type span struct {
	id         spanID
	parent     *span
	name       string
	start, end time.Time
	failed     bool
	attributes attributes
	events     []spanEvent
}

type spanEvent struct {
	name       string
	attributes attributes
}

func idOf(json gjson.Result, paths ...string) spanID {
	return spanID{first(json, "traceId", "trace_id").String(), first(json, paths...).String()}
}

// readSpans returns each span once, in the order that they began, with the
// log records that belong to it as further events.
func readSpans(resources []gjson.Result) []*span {
	var spans []*span
	var logs []gjson.Result
	byID, parents := map[spanID]*span{}, map[*span]spanID{}
	for _, resource := range resources {
		for _, scope := range first(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans",
			"scopeLogs", "scope_logs").ForEach {
			logs = append(logs, first(scope, "logRecords", "log_records").Array()...)
			for _, json := range scope.Get("spans").ForEach {
				if s := readSpan(json); byID[s.id] == nil || s.id.span == "" {
					spans, byID[s.id], parents[s] = append(spans, s), s, idOf(json, "parentSpanId", "parent_span_id")
				}
			}
		}
	}
	for s, id := range parents {
		if id.span != "" {
			s.parent = byID[id]
		}
	}
	for _, record := range logs {
		if s := byID[idOf(record, "spanId", "span_id")]; s != nil {
			fields := readAttributes(record.Get("attributes"), record.Get("body.kvlistValue.values"))
			s.add(cmp.Or(first(record, "eventName", "event_name").Str, fields.text("event.name")), fields)
		}
	}
	slices.SortStableFunc(spans, func(a, b *span) int { return a.start.Compare(b.start) })
	return spans
}

func readSpan(json gjson.Result) *span {
	status := json.Get("status.code").String()
	s := &span{
		id:         idOf(json, "spanId", "span_id"),
		name:       json.Get("name").Str,
		start:      time.Unix(0, first(json, "startTimeUnixNano", "start_time_unix_nano").Int()),
		end:        time.Unix(0, first(json, "endTimeUnixNano", "end_time_unix_nano").Int()),
		failed:     status == "2" || status == "STATUS_CODE_ERROR" || status == "ERROR",
		attributes: readAttributes(json.Get("attributes")),
	}
	s.attributes.fill(attributes{"exception.message": json.Get("status.message")})
	for _, e := range json.Get("events").ForEach {
		s.add(e.Get("name").Str, readAttributes(e.Get("attributes")))
	}
	// Pydantic AI and Logfire keep the events in an attribute.
	for _, e := range s.attributes.json("events").ForEach {
		fields := attributes(e.Map())
		s.add(fields.text("event.name"), fields)
	}
	return s
}

// add takes in an event. Some hold what would otherwise be attributes of the span.
func (s *span) add(name string, fields attributes) {
	switch name {
	case "exception", "gen_ai.content.prompt", "gen_ai.content.completion", "gen_ai.client.inference.operation.details":
		s.attributes.fill(fields)
	default:
		s.events = append(s.events, spanEvent{name, fields})
	}
}
