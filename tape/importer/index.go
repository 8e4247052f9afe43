package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A recordFormat is one whose files list JSON objects, each a span or an exchange. It has one of the two readers.
type recordFormat struct {
	name string
	// locate knows a record of the format.
	locate   func(*object) (place, bool)
	span     func(attributes) *span
	exchange func(gjson.Result, *recording) error
}

var recordFormats = []*recordFormat{jaeger, otlp, otlpLog, console, langfuse, langSmith, har, nock}

// A place says where a record belongs, which is all that the first pass keeps of it.
type place struct {
	trace      string
	start, end time.Time
	// process is nil if an object around the record describes it. ProcessKey then picks it, if there are several.
	process    attributes
	processKey string
}

// A record is where one lies in the file. There may be millions.
type record struct {
	offset int64
	// start is that of an exchange, and end that of a span, in Unix nanoseconds or 0.
	start, end     int64
	length         int32
	trace, process int32
	format         uint8
}

// A process is one start of a service, as its spans' resource names it.
type process struct {
	service, instance string
	lastSeen          int64
}

type traceEntry struct {
	start int64
	// session is set where the file states it apart from the spans.
	session string
}

// An index is what the first pass finds, so that the second can read one trace at a time.
type index struct {
	file             *file
	spans, exchanges []record
	traces           []traceEntry
	traceOf          map[string]int32
	processes        []process // the first stands for an unknown one
	processOf        map[process]int32
	// foreign counts the values that are JSON, and of no format.
	foreign  int
	gaps     int
	firstGap gap
	reached  int64
}

func indexFile(f *file) *index {
	x := &index{file: f, traceOf: map[string]int32{}, processes: []process{{}}, processOf: map[process]int32{{}: 0}}
	w := walker{file: f, visit: x.visit}
	w.walk()
	x.gaps, x.firstGap, x.foreign = w.gaps, w.firstGap, w.unused
	for _, r := range x.spans {
		x.processes[r.process].lastSeen = max(x.processes[r.process].lastSeen, r.end)
	}
	return x
}

func (x *index) visit(o *object) bool {
	x.placeProcesses(o)
	if id, session, ok := langfuseTrace(o); ok {
		x.traces[x.trace(id)].session = strings.Clone(session)
		return true
	}
	for i, format := range recordFormats {
		if at, ok := format.locate(o); ok && !o.cut {
			x.add(o, uint8(i), at)
			return true
		}
	}
	return false
}

func (x *index) add(o *object, format uint8, at place) {
	if o.end <= x.reached {
		return // the walk has gone back after a break
	}
	x.reached = o.end
	r := record{
		offset: o.begin, length: int32(min(o.end-o.begin, maxWhole+1)), format: format,
		start: nanoseconds(at.start), end: max(nanoseconds(at.start), nanoseconds(at.end)),
	}
	if recordFormats[format].span == nil {
		x.exchanges = append(x.exchanges, r)
		return
	}
	r.trace, r.process = x.trace(at.trace), x.process(process{instance: at.processKey})
	if at.process != nil {
		r.process = x.process(describeProcess(at.process))
	}
	if t := &x.traces[r.trace]; r.start != 0 && (t.start == 0 || r.start < t.start) {
		t.start = r.start
	}
	x.spans = append(x.spans, r)
}

func nanoseconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

func (x *index) trace(id string) int32 {
	n, known := x.traceOf[id]
	if !known {
		n = int32(len(x.traces))
		x.traces, x.traceOf[strings.Clone(id)] = append(x.traces, traceEntry{}), n
	}
	return n
}

func (x *index) process(p process) int32 {
	n, known := x.processOf[p]
	if !known {
		n, p = int32(len(x.processes)), process{service: strings.Clone(p.service), instance: strings.Clone(p.instance)}
		x.processes, x.processOf[p] = append(x.processes, p), n
	}
	return n
}

// describeProcess takes the host too, as every container has a process 1.
func describeProcess(resource attributes) process {
	p := process{service: cmp.Or(resource.text("service.name"), "unknown_service")}
	if id, pid := resource.text("service.instance.id"), resource.text("process.pid"); id+pid != "" {
		p.instance = id + " " + pid + " " + resource.text("container.id", "k8s.pod.name", "host.name")
	}
	return p
}

// placeProcesses gives the spans inside an object the processes that it describes, before or after them.
func (x *index) placeProcesses(o *object) {
	described := jaegerProcesses(o.members)
	if resource := o.members["resource"]; resource.IsObject() {
		described = map[string]attributes{"": readAttributes(resource.Get("attributes"))}
	}
	if described == nil {
		return
	}
	placed := map[int32]int32{}
	for key, resource := range described {
		placed[x.process(process{instance: key})] = x.process(describeProcess(resource))
	}
	for i := len(x.spans) - 1; i >= 0 && x.spans[i].offset > o.begin; i-- {
		x.spans[i].process = cmp.Or(placed[x.spans[i].process], x.spans[i].process)
	}
}

func (x *index) read(r record) (gjson.Result, error) {
	data, err := x.file.bytes(r.offset, int64(r.length))
	return gjson.Parse(scan.View(data)), err
}

// sizeOf adds up the lengths of records.
func sizeOf(records []record) (size int64) {
	for _, r := range records {
		size += int64(r.length)
	}
	return size
}

// formatNames lists the formats of records.
func formatNames(records []record) string {
	var names []string
	for _, r := range records {
		if name := recordFormats[r.format].name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}
