package importer

import (
	"cmp"
	"os"
	"slices"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// redact replaces the secrets in every call, and tells the rules what stands
// for those that they declare.
func redact(calls []call, rules *tape.Rules) error {
	redactor, err := tape.NewRedactor(*rules, os.Environ())
	if err != nil {
		return err
	}
	// A later call may show that a value in an earlier one is a credential.
	last := redactEach(redactor, calls)
	redactEach(redactor, calls[:last])
	placeholders := redactor.Placeholders()
	rules.Secrets = slices.Clone(rules.Secrets)
	for i, secret := range rules.Secrets {
		rules.Secrets[i].Placeholder = cmp.Or(placeholders[secret.Variable], secret.Placeholder)
	}
	return nil
}

// redactEach returns the index of the last call that held a secret, or 0.
func redactEach(redactor *tape.Redactor, calls []call) (last int) {
	for i := range calls {
		c := &calls[i]
		e := event.Event{Request: c.Request, Reply: c.reply}
		if redactor.Event(&e); e.Request != c.Request || e.Reply != c.reply {
			c.Request, c.reply, last = e.Request, e.Reply, i
		}
	}
	return last
}
