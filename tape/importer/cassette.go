package importer

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// interaction reads what all cassettes have in common, and leaves the bodies
// to the caller. It adds the exchange, and returns it.
func (r *recording) interaction(request, response node) (*exchange, error) {
	x := exchange{
		method:  strings.TrimPrefix(request.get("method").text(), ":"), // Ruby's symbols
		url:     request.get("uri", "url").text(),
		request: message{header: cassetteHeader(request)},
		reply:   message{header: cassetteHeader(response)},
	}
	place := fmt.Sprintf("interaction %d", len(r.exchanges)+1)
	if request.exists() && request.yaml.Line > 0 {
		place = fmt.Sprintf("line %d: %s", request.yaml.Line, place)
	}
	if x.method == "" || x.url == "" {
		return nil, fmt.Errorf("%s has no request with a method and a URL; remove it, or record again", place)
	}
	status := response.get("code", "status_code", "status")
	if code := status.get("code"); code.exists() {
		status = code
	}
	var err error
	if x.status, err = parseStatus(status.text()); err != nil {
		return nil, fmt.Errorf("%s has no response with a status code, "+
			"so the file may be cut short; remove it, or record again", place)
	}
	r.exchanges = append(r.exchanges, x)
	return &r.exchanges[len(r.exchanges)-1], nil
}

// parseStatus reads "200" or "200 OK".
func parseStatus(text string) (int, error) {
	code, _, _ := strings.Cut(text, " ")
	return strconv.Atoi(code)
}

func cassetteHeader(side node) http.Header {
	header := http.Header{}
	for name, values := range side.get("headers").members() {
		items := values.items()
		if !values.is(yaml.SequenceNode) {
			items = []node{values}
		}
		for _, value := range items {
			header.Add(name, value.text())
		}
	}
	return header
}
