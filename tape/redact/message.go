package redact

import "github.com/mishap-dev/mishap/tape/event"

// delivery redacts a request to the agent as one that the agent sends would be.
func (r *Redactor) delivery(d *event.Delivery) (changed bool) {
	original := d.Request
	d.Request = revised(original, func(m *event.Message) bool {
		const host = "http://localhost"
		raw := &event.Request{Method: m.Method, URL: host + m.Path, Header: m.Header, Body: m.Body()}
		clean := r.from(fromService).request(raw)
		m.Path, m.Header = clean.URL[len(host):], clean.Header
		m.SetBody(clean.Body)
		return clean != raw
	})
	return d.Request != original
}

// claim redacts the agent's answer as a reply would be, with any secret that a stream has cut in pieces.
func (r *Redactor) claim(c *event.Claim) (changed bool) {
	original := c.Answer
	c.Answer = revised(original, func(m *event.Message) bool {
		reply := &event.Reply{Header: m.Header, Chunks: []event.Chunk{{Data: m.Body()}}}
		changed := r.from(fromService).reply(reply)
		m.Header = reply.Header
		m.SetBody(reply.Body())
		return changed
	})
	return c.Answer != original
}
