package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// SQLiteWire is that of a write to a table in a file.
const SQLiteWire = "sqlite"

// MaxStoredValue is the size of the longest value of a store's that goes on the tape.
// A longer one is not cut, as half a secret could not be found.
const MaxStoredValue = 64 << 10

// ValueText returns a store's value as text, unless it is binary or too long for the tape.
func ValueText(data []byte) (text string, readable bool) {
	if len(data) > MaxStoredValue || !IsText(data) {
		return "", false
	}
	return string(data), true
}

// IsText reports whether data is UTF-8 with no control character but tabs and the ends of lines.
func IsText(data []byte) bool {
	isControl := func(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' }
	return utf8.Valid(data) && !bytes.ContainsFunc(data, isControl)
}

// StoredValue is what goes on the tape for a store's value: its text, the JSON in it, or only its size.
func StoredValue(data []byte) any {
	switch text, readable := ValueText(data); {
	case !readable || strings.HasPrefix(text, `\x`): // the redactor could not see into hex
		return fmt.Sprintf("(%d bytes)", len(data))
	case json.Valid(data) && (text[0] == '{' || text[0] == '['):
		return json.RawMessage(data)
	default:
		return text
	}
}

// ValueJSON encodes a store's value or statement. It leaves < and > as they are, which SQL is full of.
func ValueJSON(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it gets only text, numbers and valid JSON
	return bytes.TrimSpace(text.Bytes())
}
