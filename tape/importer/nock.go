package importer

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// nock reads the objects of nock.back and of a recorder with output_objects.
var nock = &recordFormat{
	name: "nock",
	locate: func(o *object) (place, bool) {
		return place{}, o.members["scope"].Type == gjson.String && o.members.has("path") && o.members.has("status", "response")
	},
	exchange: func(json gjson.Result, r *recording) error {
		scope, sent := json.Get("scope").Str, json.Get("reqheaders")
		if strings.HasPrefix(scope, "https:") {
			scope = strings.TrimSuffix(scope, ":443")
		} else {
			scope = strings.TrimSuffix(scope, ":80")
		}
		x := exchange{
			method: cmp.Or(json.Get("method").Str, http.MethodGet), url: scope + json.Get("path").Str,
			request: message{header: nockHeader(sent), body: nockBody(json.Get("body")), headless: !sent.IsObject()},
			reply:   message{header: nockHeader(first(json, "rawHeaders", "headers"))},
			status:  cmp.Or(int(json.Get("status").Int()), http.StatusOK),
		}
		if !strings.HasPrefix(scope, "http") {
			return errNoRequest
		}
		response := json.Get("response")
		// An encoded body is a list of chunks in hex, and a binary one a single chunk.
		isHex := json.Get("responseIsBinary").Bool() || response.IsArray() && x.reply.header.Get("Content-Encoding") != ""
		if x.reply.body = nockBody(response); isHex {
			var chunks strings.Builder
			for _, chunk := range response.Array() {
				chunks.WriteString(chunk.String())
			}
			if data, err := hex.DecodeString(chunks.String()); err == nil {
				x.reply.body = data
			}
		}
		r.exchanges = append(r.exchanges, x)
		return nil
	},
}

// nockBody undoes the parsing of a body that was JSON.
func nockBody(value gjson.Result) []byte {
	if value.Type == gjson.JSON {
		return pretty.Ugly([]byte(value.Raw))
	}
	return []byte(value.String())
}

// nockHeader reads an object or, from before version 14, a list in which names and values take turns.
func nockHeader(json gjson.Result) http.Header {
	header := http.Header{}
	if json.IsObject() {
		for name, values := range json.ForEach {
			for _, value := range values.Array() {
				header.Add(name.Str, value.String())
			}
		}
	}
	for list := json.Array(); len(list) > 1; list = list[2:] {
		header.Add(list[0].Str, list[1].String())
	}
	return header
}
