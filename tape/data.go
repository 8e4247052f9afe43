package tape

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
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
	case d.Indent != "" && (len(d.Indent) > maxIndent || nesting(view(value)) > maxIndentedDepth):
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
	text := view(data)
	start, end := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")+1
	if start < 0 || end < start || !isJSON(text[start:end]) {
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
	_, second, broken := strings.Cut(view(value), "\n")
	if !broken {
		return value, "", bytes.IndexByte(value, '\r') < 0
	}
	indent = second[:len(second)-len(strings.TrimLeft(second, " \t"))]
	if indent == "" || len(indent) > maxIndent || nesting(view(value)) > maxIndentedDepth {
		return nil, "", false
	}
	line = pretty.Ugly(value)
	return line, indent, bytes.Equal(indented(line, indent), value)
}

func indented(value []byte, indent string) []byte {
	return slices.Clip(bytes.TrimSuffix(pretty.PrettyOptions(value, &pretty.Options{Indent: indent}), []byte("\n")))
}

const (
	// maxDepth is how deep JSON may nest before it is taken for plain text.
	maxDepth = 1000
	// maxIndentedDepth bounds how much a stored body can grow by being indented.
	maxIndentedDepth = 32
)

func isJSON(text string) bool {
	// The depth comes first, as the validator recurses.
	return (len(text) <= maxDepth || nesting(text) <= maxDepth) && gjson.Valid(text)
}

// nesting returns the greatest depth of brackets outside strings.
func nesting(value string) int {
	depth, deepest := 0, 0
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '"':
			i = stringEnd(value, i+1)
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

// stringEnd finds the quote that closes a JSON string whose content begins at start, or else the end of s.
func stringEnd(s string, start int) int {
	for i := start; ; i++ {
		next := strings.IndexByte(s[i:], '"')
		if next < 0 {
			return len(s)
		}
		i += next
		if spanBack(s[start:i], isBackslash)%2 == 0 {
			return i
		}
	}
}
