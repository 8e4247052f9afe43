package answers

import (
	"html"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

// Views lists the texts that a reader may get from an output: all of it and, of a stream in any protocol, what the
// pieces in each field of each kind of event add up to. An event that interrupts parts the pieces on either side.
func Views(m *event.Message, interrupts func(event string) bool) []string {
	views := []string{Plain(m.Text)}
	parts, streamed := Parts(m)
	if !streamed {
		return views
	}
	var fields []*strings.Builder
	byPlace := map[string]*strings.Builder{}
	for _, part := range parts {
		values := match.Values{{Text: part.Value.Str}}
		if part.Value.Type == gjson.JSON {
			values = match.JSONValues(part.Value.Raw)
		}
		if interrupts != nil && interrupts(part.Kind+" "+Plain(part.Value.String())) {
			for _, field := range fields {
				field.WriteByte(0)
			}
		}
		for _, v := range values {
			place := part.Kind + " " + v.Place
			if byPlace[place] == nil {
				byPlace[place] = new(strings.Builder)
				fields = append(fields, byPlace[place])
			}
			byPlace[place].WriteString(v.Text)
		}
	}
	for _, field := range fields {
		views = append(views, Plain(field.String()))
	}
	return views
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// escape matches those of JSON, however often it was wrapped, and of a program's way to print a string.
	escape = regexp.MustCompile(`(?:\\+u[0-9a-fA-F]{4})+|\\+[nrt"'/]`)
)

// Plain takes the escapes and a terminal's colours out of a text.
func Plain(text string) string {
	text = escape.ReplaceAllStringFunc(text, func(escaped string) string {
		escaped = strings.ReplaceAll(escaped, `\`, "")
		if escaped[0] == 'u' {
			return gjson.Parse(`"` + strings.ReplaceAll(escaped, "u", `\u`) + `"`).Str
		}
		if character, err := strconv.Unquote(`"\` + escaped + `"`); err == nil {
			return character
		}
		return escaped
	})
	return strings.ReplaceAll(html.UnescapeString(colour.ReplaceAllString(text, "")), "\r\n", "\n")
}
