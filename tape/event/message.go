package event

import (
	"bytes"
	"net/http"
	"unicode/utf8"
)

// A Message is a request that a caller sent to the agent's service, or the answer to one.
type Message struct {
	// N counts the task's requests from 1. An answer has its request's, and so has a request that is sent again.
	N      int    `json:"n"`
	Method string `json:"method,omitzero"`
	Path   string `json:"path,omitzero"` // with its query
	// Port is where a recorded request went, unless the service took its port from PORT.
	Port   int         `json:"port,omitzero"`
	Header http.Header `json:"header,omitzero"`
	// The body is in Text if it is text, and otherwise in Binary.
	Text   string `json:"text,omitzero"`
	Binary []byte `json:"base64,omitzero"`
	// Cut means that the connection broke before the end of an answer.
	Cut bool `json:"cut,omitzero"`
}

// Body returns the body, wherever it is kept.
func (m *Message) Body() []byte {
	if m.Binary != nil {
		return m.Binary
	}
	return []byte(m.Text)
}

// SetBody keeps a body in the most readable form that gives it back exactly.
func (m *Message) SetBody(body []byte) {
	if utf8.Valid(body) && bytes.IndexByte(body, 0) < 0 {
		m.Text, m.Binary = string(body), nil
	} else {
		m.Text, m.Binary = "", body
	}
}
