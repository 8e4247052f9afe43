package wire

import "github.com/mishap-dev/mishap/tape/event"

// PromptOf decodes a request to a model, without any history that the server holds. It is nil for any other request.
func PromptOf(r *event.Request) *Request {
	if r == nil || r.Peer != event.Model {
		return nil
	}
	if codec, known := Lookup(r.Wire); known {
		if prompt, ok := codec.DecodeRequest(r.URL, r.Body); ok {
			return prompt
		}
	}
	return nil
}
