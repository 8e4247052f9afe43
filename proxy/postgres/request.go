package postgres

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/statement"
)

// An execution is one running of a statement.
type execution struct {
	*statement.Statement
	parameters []any
	rows       []byte // of a COPY, until there are too many

	// The rest is for a write.
	write  *proxy.Write
	ended  bool
	failed bool
	change proxy.Change
	result map[string]any
}

func (e *execution) noteRows(data []byte) {
	if len(e.rows) <= event.MaxStoredValue {
		e.rows = append(e.rows, data...)
	}
}

// request is a write as the tape has it.
func (e *execution) request(database string) *event.Request {
	body := []byte(`{"sql":`)
	body = append(append(body, event.ValueJSON(e.Text)...), `,"values":{`...)
	for _, v := range e.Values { // in the statement's order, which a map would lose
		body = fmt.Appendf(body, "%s:%s,", event.ValueJSON(redact.FieldName(v.Name, e.texts)), event.ValueJSON(e.valueOf(v)))
	}
	if isCopy(e) {
		body = append(append(body, `"rows":`...), event.ValueJSON(copiedRows(e.rows))...)
	}
	class := event.Write
	if e.Repeatable {
		class = event.Idempotent
	}
	return &event.Request{
		Peer: event.Store, Wire: "postgres", Name: e.Verb + " " + e.Target, Class: class, Resource: database,
		Table: e.Target, Removes: e.Verb == "DELETE" || e.Verb == "TRUNCATE",
		URL: "postgres://" + database + "/" + url.PathEscape(e.Target), Body: append(bytes.TrimSuffix(body, []byte(",")), "}}"...),
	}
}

func (e *execution) texts(yield func(name, text string) bool) {
	for _, v := range e.Values {
		if text, isText := e.valueOf(v).(string); isText && !yield(v.Name, text) {
			return
		}
	}
}

func copiedRows(data []byte) any {
	text, readable := event.ValueText(data)
	if !readable {
		return "(binary or long data)"
	}
	var rows [][]string
	for line := range strings.Lines(text) {
		separator := ","
		if strings.Contains(line, "\t") {
			separator = "\t"
		}
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), separator))
	}
	return rows
}

func (e *execution) valueOf(v statement.Value) any {
	switch {
	case v.Parameter == 0 && v.IsNumber:
		return decode(pgtype.NumericOID, pgtype.TextFormatCode, []byte(v.Constant))
	case v.Parameter == 0:
		return decode(pgtype.TextOID, pgtype.TextFormatCode, []byte(v.Constant))
	case v.Parameter <= len(e.parameters):
		return e.parameters[v.Parameter-1]
	}
	return nil
}

// decode turns a parameter into a value for JSON.
func decode(oid uint32, format int16, data []byte) any {
	if data != nil && format == pgtype.BinaryFormatCode && len(data) <= event.MaxStoredValue {
		data = asText(oid, data)
	}
	switch {
	case data == nil:
		return nil
	case isNumeric(oid) && len(data) <= event.MaxStoredValue && json.Valid(data):
		return json.RawMessage(data)
	}
	return event.StoredValue(data)
}

func isNumeric(oid uint32) bool {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return true
	}
	return false
}

// asText converts a binary parameter. One of an unknown type stays as it is.
func asText(oid uint32, data []byte) []byte {
	types := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(types)
	known, ok := types.TypeForOID(oid)
	switch {
	case oid == pgtype.JSONBOID:
		return bytes.TrimPrefix(data, []byte{1}) // its version
	case !ok || oid == pgtype.ByteaOID || oid == pgtype.JSONOID:
		return data
	}
	value, err := known.Codec.DecodeValue(types, oid, pgtype.BinaryFormatCode, data)
	if at, isTime := value.(time.Time); isTime && oid != pgtype.DateOID {
		return []byte(at.UTC().Format(time.RFC3339Nano))
	}
	if err == nil {
		if text, err := types.Encode(oid, pgtype.TextFormatCode, value, []byte{}); err == nil {
			return text
		}
	}
	return data
}

// typeMaps has several, as each keeps a cache without a lock.
var typeMaps = sync.Pool{New: func() any { return pgtype.NewMap() }}
