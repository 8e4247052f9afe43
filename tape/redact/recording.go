package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape"
)

// option finds "--name value" and "NAME=value", in a list of arguments or in a line for the shell.
var option = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:--([\w-]+)[ =]|(\w+)=)["']?([^\s"'&;-][^\s"'&;]*)`)
})

// Command returns a redacted copy of a command line. The secrets in it are from then on found anywhere,
// by forks too if it is the first command. It must not be called during a run.
func (r *Redactor) Command(argv []string) []string {
	if r.command == nil {
		r.command = argv
	}
	r = r.from(fromCommand)
	for _, found := range option().FindAllStringSubmatch(strings.Join(argv, " "), -1) {
		name, value := found[1]+found[2], found[3]
		// --key is as often an order's, and what follows --no-auth is no value of it.
		likely := secrecyOf(name) == secret || name != "key" && looksRandom(value)
		if likely && SecretName(name) && !strings.HasPrefix(name, "no-") && value[0] != '$' && !isSetting(value) {
			r.learn(value, textSecret)
		}
	}
	for _, arg := range argv {
		r.Text(arg) // it may teach a value that an earlier argument holds
	}
	var redacted []string
	for _, arg := range argv {
		redacted = append(redacted, r.Text(arg))
	}
	return redacted
}

// Tape redacts a recording in memory once more, because a later call may have
// shown that a value in an earlier one is a credential.
func (r *Redactor) Tape(t *tape.Tape) {
	t.Header.Services = r.services(t.Header.Services)
	for i := range t.Events {
		r.Event(&t.Events[i])
	}
}

func (r *Redactor) services(services []tape.Service) []tape.Service {
	services = slices.Clone(services)
	for i := range services {
		services[i].URL = r.Text(services[i].URL)
	}
	return services
}

// version changes whenever the redactor learns a value to look for everywhere.
func (r *Redactor) version() int64 {
	if r == nil {
		return 0
	}
	return r.known.version.Load()
}

// IsRedacted reports whether a text holds a placeholder or a decoy.
func IsRedacted(text string) bool {
	r := new(settings).blank(nil)
	r.sighted = map[string]bool{}
	r.Text(text)
	return len(r.sighted) > 0 || withoutPlaceholders(text) != text
}
