package importer

import "net/http"

// Python's Betamax writes the same layout.
var rubyVCR = format{
	name:    "Ruby VCR",
	matches: func(s *source) bool { return s.tree.get("http_interactions").exists() },
	read: func(s *source, r *recording) error {
		for _, item := range s.tree.get("http_interactions").items() {
			request, response := item.get("request"), item.get("response")
			x, err := r.interaction(request, response)
			if err != nil {
				return err
			}
			x.request.body, x.reply.body = rubyBody(request.get("body")), rubyBody(response.get("body"))
			x.start, _ = http.ParseTime(item.get("recorded_at").text()) // zero if it has been scrubbed
		}
		return nil
	},
}

func rubyBody(body node) []byte {
	if encoded := body.get("base64_string").text(); encoded != "" {
		return unbase64(encoded)
	}
	return []byte(body.get("string").text() + body.text())
}
