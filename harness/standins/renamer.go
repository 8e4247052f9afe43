package standins

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/runner"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A renamer copies recorded calls with other ids in them.
type renamer struct {
	// own renames the value that names the task. It is nil if none is known.
	own func(string) string
	all []func(string) string
}

func (t *PerTask) renamer(task runner.Task) (r renamer) {
	if t.id != nil {
		r.own = replacing(t.id, "${1}"+task.Alias+"${3}")
		r.all = append(r.all, r.own)
	}
	if t.issued != nil {
		r.all = append(r.all, replacing(t.issued, "${1}${2}"+task.ID+"${3}"))
	}
	if t.recast != nil {
		r.all = append(r.all, t.recast(task.ID))
	}
	return r
}

// replacing goes over the text twice, because one character may part two matches.
func replacing(id *regexp.Regexp, with string) func(string) string {
	return func(text string) string { return id.ReplaceAllString(id.ReplaceAllString(text, with), with) }
}

func (r renamer) text(text string) string {
	for _, rename := range r.all {
		text = rename(text)
	}
	return text
}

func (r renamer) header(header http.Header) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i := range values {
			values[i] = r.text(values[i])
		}
	}
	return header
}

func (r renamer) request(request event.Request) *event.Request {
	request.URL = r.text(request.URL)
	request.Key = r.text(request.Key)
	request.Header = r.header(request.Header)
	if len(request.Body) > 0 {
		request.Body = []byte(r.text(string(request.Body)))
	}
	return &request
}

func (r renamer) reply(reply event.Reply) *event.Reply {
	if reply.Header = r.header(reply.Header); reply.Answer != nil {
		reply.Answer = r.answer(*reply.Answer)
		if strings.Contains(reply.Header.Get("Content-Type"), "amazon.eventstream") {
			reply.Chunks = nil // its frames have checksums, so the stand-in spells the answer anew
			return &reply
		}
	}
	recorded := reply.Body()
	body := []byte(r.text(string(recorded)))
	if r.own != nil && bytes.ContainsRune(bytes.TrimSpace(body), '\n') {
		body = renameSplit(body, r.own)
	}
	if !bytes.Equal(body, recorded) {
		reply.Chunks = wire.Chunks(reply.Header, body)
	}
	return &reply
}

func (r renamer) answer(answer event.Answer) *event.Answer {
	answer.Text = r.text(answer.Text)
	answer.Calls = slices.Clone(answer.Calls)
	for i := range answer.Calls {
		answer.Calls[i].Arguments = r.text(answer.Calls[i].Arguments)
	}
	answer.Reasoning = slices.Clone(answer.Reasoning)
	for i := range answer.Reasoning {
		answer.Reasoning[i].Text = r.text(answer.Reasoning[i].Text)
	}
	answer.Hosted = slices.Clone(answer.Hosted)
	for i := range answer.Hosted {
		answer.Hosted[i].Item = r.text(answer.Hosted[i].Item)
	}
	return &answer
}
