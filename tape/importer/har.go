package importer

import (
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

var har = &recordFormat{
	name: "HAR",
	locate: func(o *object) (place, bool) {
		return place{start: parseTime(o.members["startedDateTime"])}, o.under == "entries"
	},
	exchange: readHAR,
}

func readHAR(entry gjson.Result, r *recording) error {
	x := harExchange(entry)
	scheme, _, _ := strings.Cut(strings.ToLower(x.url), ":")
	switch {
	case x.method == "" || x.url == "":
		return errNoRequest
	case scheme == "ws" || scheme == "wss" || x.status == http.StatusSwitchingProtocols:
		r.lack("WebSocket messages, which mishap does not carry")
	case (scheme == "http" || scheme == "https") && x.method != http.MethodConnect && !isBrowsing(entry, &x):
		r.exchanges = append(r.exchanges, x)
	}
	return nil
}

func harExchange(entry gjson.Result) exchange {
	request, response := entry.Get("request"), entry.Get("response")
	x := exchange{
		method:   strings.ToUpper(request.Get("method").Str),
		url:      request.Get("url").Str,
		request:  harMessage(request, request.Get("postData")),
		reply:    harMessage(response, response.Get("content")),
		status:   max(int(response.Get("status").Int()), 0),
		start:    parseTime(entry.Get("startedDateTime")),
		duration: time.Duration(max(entry.Get("time").Float(), 0) * float64(time.Millisecond)),
	}
	if failure := first(response, "_error", "_failureText").String(); failure != "" {
		x.end, x.reply.omitted = harEnding(strings.ToUpper(failure), x.status), false
	}
	return x
}

func harEnding(failure string, status int) event.Ending {
	switch {
	case containsAny(failure, "ERR_ABORTED", "BINDING_ABORTED", "CANCEL"):
		return event.Abandoned
	case status == 0 &&
		containsAny(failure, "REFUSED", "NOT_RESOLVED", "UNKNOWN_HOST", "UNREACHABLE", "BLOCKED", "ERR_CERT"):
		return event.Refused
	default:
		return event.Reset
	}
}

func harMessage(side, content gjson.Result) message {
	m := message{header: http.Header{}}
	for _, field := range side.Get("headers").ForEach {
		for _, value := range field.Get("value").Array() { // Polly may keep several in one
			m.header.Add(field.Get("name").Str, value.String())
		}
	}
	if kind := content.Get("mimeType").Str; m.header.Get("Content-Type") == "" && kind != "" && kind != "x-unknown" {
		m.header.Set("Content-Type", kind)
	}
	m.body = harBody(content)
	m.omitted = len(m.body) == 0 && (content.Get("size").Int() > 0 || side.Get("bodySize").Int() > 0 ||
		!content.Get("text").Exists() && wire.IsEventStream(m.header))
	return m
}

func harBody(content gjson.Result) []byte {
	text := content.Get("text").Str
	var decode func(string) []byte
	switch {
	case text == "":
		form := url.Values{}
		for _, field := range content.Get("params").ForEach {
			form.Add(field.Get("name").Str, field.Get("value").Str)
		}
		return []byte(form.Encode())
	case content.Get("_isBinary").Bool() || content.Get("encoding").Str == "hex": // Polly before version 6
		decode = func(text string) []byte { data, _ := hex.DecodeString(text); return data }
	case content.Get("encoding").Str == "base64":
		decode = unbase64
	default:
		return []byte(text)
	}
	if text[0] != '[' {
		return decode(text)
	}
	var body []byte // Polly lists the chunks of an encoded body
	for _, chunk := range gjson.Parse(text).ForEach {
		body = append(body, decode(chunk.Str)...)
	}
	return body
}

// isBrowsing reports whether a browser made the call for itself: a preflight,
// or a page and what it embeds.
func isBrowsing(entry gjson.Result, x *exchange) bool {
	sent, kind := x.request.header, entry.Get("_resourceType").Str
	switch {
	case x.method == http.MethodOptions:
		return kind == "preflight" || sent.Get("Access-Control-Request-Method") != ""
	case x.method != http.MethodGet:
		return kind == "ping" || kind == "csp-violation-report"
	case kind != "" && kind != "other":
		return kind != "xhr" && kind != "fetch" && kind != "eventsource"
	case sent.Get("Sec-Fetch-Dest") != "":
		return sent.Get("Sec-Fetch-Dest") != "empty"
	}
	return strings.HasPrefix(sent.Get("User-Agent"), "Mozilla/") &&
		containsAny(x.reply.header.Get("Content-Type"), "image/", "font", "text/css", "text/html", "javascript", "wasm")
}
