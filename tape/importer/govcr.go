package importer

import (
	"net/url"
	"time"
)

var goVCR = format{
	name: "go-vcr",
	matches: func(s *source) bool {
		return s.tree.get("interactions").item(0).get("response").get("code").exists()
	},
	read: func(s *source, r *recording) error {
		for _, item := range s.tree.get("interactions").items() {
			request, response := item.get("request"), item.get("response")
			x, err := r.interaction(request, response)
			if err != nil {
				return err
			}
			x.request.body, x.reply.body = goVCRBody(request), []byte(response.get("body").text())
			x.duration, _ = time.ParseDuration(response.get("duration").text()) // version 1 may leave it empty
		}
		return nil
	},
}

// goVCRBody falls back on the parsed form, where parsing it consumed the body.
func goVCRBody(request node) []byte {
	body := request.get("body").text()
	if body != "" || request.get("headers").get("Content-Type").text() != formType {
		return []byte(body)
	}
	form := url.Values{}
	for name, values := range request.get("form").members() {
		for _, value := range values.items() {
			form.Add(name, value.text())
		}
	}
	return []byte(form.Encode())
}

const formType = "application/x-www-form-urlencoded"
