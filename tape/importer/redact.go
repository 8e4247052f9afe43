package importer

import (
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
)

// redactCalls replaces the secrets in every call before it is described, as the proxy does.
func redactCalls(calls []call, redactor *redact.Redactor) {
	// A later call may show that a value in an earlier one is a credential.
	last := redactEach(redactor, calls)
	redactEach(redactor, calls[:last])
}

// redactEach returns the index of the last call that held a secret, or 0.
func redactEach(redactor *redact.Redactor, calls []call) (last int) {
	for i := range calls {
		c := &calls[i]
		e := event.Event{Request: c.Request, Reply: c.reply}
		if redactor.Event(&e); e.Request != c.Request || e.Reply != c.reply {
			c.Request, c.reply, last = e.Request, e.Reply, i
		}
	}
	return last
}
