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
	// A later call may show that a value in an earlier one is a credential,
	// so there are two passes.
	for range 2 {
		for i, c := range calls {
			e := event.Event{Request: c.Request, Reply: c.reply}
			redactor.Event(&e)
			calls[i].Request, calls[i].reply = e.Request, e.Reply
		}
	}
	placeholders := redactor.Placeholders()
	rules.Secrets = slices.Clone(rules.Secrets)
	for i, secret := range rules.Secrets {
		rules.Secrets[i].Placeholder = cmp.Or(placeholders[secret.Variable], secret.Placeholder)
	}
	return nil
}
