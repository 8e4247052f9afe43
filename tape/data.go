package tape

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/pretty"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// storedData is a run of bytes, in the most readable form that gives them back exactly.
type storedData struct {
	Text string `json:"text"`
	// JSON follows Text, as after "data: " in a stream, and comes before Tail.
	JSON   jsontext.Value `json:"json"`
	Indent string         `json:"indent"` // of JSON that was sent on many lines
	Tail   string         `json:"tail"`
	Base64 []byte         `json:"base64"`
}

const maxIndent = 8

func (d *storedData) bytes() ([]byte, error) {
	value := []byte(d.JSON)
	switch {
	case d.Base64 != nil:
		return d.Base64, nil
	case d.Indent != "" && (len(d.Indent) > maxIndent || scan.Nesting(scan.View(value)) > maxIndentedDepth):
		return nil, errors.New("a body's indentation is deeper than mishap writes it")
	case d.Indent != "":
		value = indented(value, d.Indent)
	}
	if d.Text == "" && d.Tail == "" {
		return value, nil
	}
	data := make([]byte, 0, len(d.Text)+len(value)+len(d.Tail))
	return append(append(append(data, d.Text...), value...), d.Tail...), nil
}

// appendData appends the members of a storedData to an open object.
func appendData(dst, data []byte) []byte {
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		dst = append(appendKey(dst, "base64"), '"')
		return append(base64.StdEncoding.AppendEncode(dst, data), '"')
	}
	text := scan.View(data)
	start, end := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")+1
	if start < 0 || end < start || !scan.IsJSON(text[start:end]) {
		return appendText(dst, "text", text)
	}
	value, indent, ok := onOneLine(data[start:end])
	if !ok {
		return appendText(dst, "text", text)
	}
	dst = append(appendKey(appendText(dst, "text", text[:start]), "json"), value...)
	return appendText(appendText(dst, "indent", indent), "tail", text[end:])
}

func appendText(dst []byte, key, text string) []byte {
	if text == "" {
		return dst
	}
	return appendString(appendKey(dst, key), text)
}

// onOneLine returns JSON without line breaks, and the indent that restores them.
func onOneLine(value []byte) (line []byte, indent string, ok bool) {
	_, second, broken := strings.Cut(scan.View(value), "\n")
	if !broken {
		return value, "", bytes.IndexByte(value, '\r') < 0
	}
	indent = second[:len(second)-len(strings.TrimLeft(second, " \t"))]
	if indent == "" || len(indent) > maxIndent || scan.Nesting(scan.View(value)) > maxIndentedDepth {
		return nil, "", false
	}
	line = pretty.Ugly(value)
	return line, indent, bytes.Equal(indented(line, indent), value)
}

func indented(value []byte, indent string) []byte {
	return slices.Clip(bytes.TrimSuffix(pretty.PrettyOptions(value, &pretty.Options{Indent: indent}), []byte("\n")))
}

// maxIndentedDepth bounds how much a stored body can grow by being indented.
const maxIndentedDepth = 32
