package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
)

const httprrMagic = "httprr trace v1"

// httprr stores each call as a line with two lengths, then a raw request and a
// raw response.
var httprr = format{
	name:    "httprr",
	matches: func(s *source) bool { return bytes.HasPrefix(s.data, []byte(httprrMagic)) },
	read: func(s *source, r *recording) error {
		rest, ok := bytes.CutPrefix(s.data, []byte(httprrMagic+"\n"))
		if !ok {
			return errors.New("line 1: the line endings were changed, " +
				"so the stored lengths are wrong; check the file out as binary")
		}
		for len(bytes.TrimSpace(rest)) > 0 {
			x, after, err := readHTTPRR(rest)
			if err != nil {
				line := s.line(len(s.data) - len(rest))
				if len(r.exchanges) == 0 {
					return fmt.Errorf("line %d: %w; the file was cut or edited, so record it again", line, err)
				}
				r.lose(fmt.Sprintf("everything from line %d, where %v", line, err))
				break
			}
			r.exchanges, rest = append(r.exchanges, x), after
		}
		return nil
	},
}

func readHTTPRR(data []byte) (x exchange, rest []byte, err error) {
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	var sent, got int
	if _, err := fmt.Sscan(string(line), &sent, &got); err != nil || sent < 0 || got < 0 ||
		sent > len(rest) || got > len(rest)-sent {
		return x, nil, errors.New("the lengths do not fit what follows")
	}
	var requestLine, statusLine []string
	requestLine, x.request = readRawHTTP(rest[:sent])
	statusLine, x.reply = readRawHTTP(rest[sent : sent+got])
	if len(requestLine) < 2 || len(statusLine) < 2 {
		return x, nil, errors.New("this is not a request and a response")
	}
	x.method, x.url = requestLine[0], requestLine[1]
	if strings.HasPrefix(x.url, "/") {
		x.url = "https://" + x.request.header.Get("Host") + x.url
	}
	if x.status, err = parseStatus(statusLine[1]); err != nil {
		return x, nil, errors.New("the response has no status code")
	}
	return x, rest[sent+got:], nil
}

// readRawHTTP does not use net/http, since scrubbing leaves Content-Length stale.
func readRawHTTP(data []byte) (startLine []string, m message) {
	head, body, _ := bytes.Cut(data, []byte("\r\n\r\n"))
	lines := strings.Split(string(head), "\r\n")
	m = message{header: http.Header{}, body: bytes.Clone(body)}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ":")
		m.header.Add(name, strings.TrimSpace(value))
	}
	if m.header.Get("Transfer-Encoding") == "chunked" {
		if joined, err := io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(body))); err == nil {
			m.body = joined
		}
	}
	return strings.Fields(lines[0]), m
}
