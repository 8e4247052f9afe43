package importer

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var otlp = &recordFormat{
	name: "OTLP JSON",
	locate: func(o *object) (place, bool) {
		return otlpPlace(o.members), o.members.has("startTimeUnixNano", "start_time_unix_nano") ||
			o.under == "spans" && o.members.has("name")
	},
	span: func(json attributes) *span {
		kind, status := json["kind"].String(), json["status"].Get("code").String()
		s := newSpan(otlpPlace(json), json.text("spanId", "span_id"), json.text("parentSpanId", "parent_span_id"))
		s.name, s.attributes = json.text("name"), readAttributes(json["attributes"])
		s.serves = kind == "2" || kind == "5" || isServing(kind)
		s.failed = status == "2" || strings.HasSuffix(status, "ERROR")
		s.attributes.fill(attributes{"exception.message": json["status"].Get("message")})
		s.addEvents(json["events"])
		return s
	},
}

// A log record is a further event of its span.
var otlpLog = &recordFormat{
	name: otlp.name,
	locate: func(o *object) (place, bool) {
		at := otlpPlace(o.members)
		return at, (o.under == "logRecords" || o.under == "log_records") && at.trace != ""
	},
	span: func(json attributes) *span {
		fields := readAttributes(json["attributes"], json["body"].Get("kvlistValue.values"))
		name := cmp.Or(json.text("eventName", "event_name"), fields.text("event.name"))
		return &span{id: json.text("spanId", "span_id"), isLog: true, events: []spanEvent{{name, fields}}}
	},
}

func otlpPlace(json attributes) place {
	return place{
		trace: json.text("traceId", "trace_id"),
		start: unixTime(json.first("startTimeUnixNano", "start_time_unix_nano"), time.Nanosecond),
		end:   unixTime(json.first("endTimeUnixNano", "end_time_unix_nano"), time.Nanosecond),
	}
}

func unixTime(value gjson.Result, unit time.Duration) time.Time {
	if n := value.Int(); n > 0 {
		return time.Unix(0, n*int64(unit))
	}
	return time.Time{}
}
