package tape

import (
	"regexp"
	"strings"
	"sync"
)

// option finds "--name value" and "NAME=value", in a list of arguments or in a line for the shell.
var option = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:--([\w-]+)[ =]|(\w+)=)["']?([^\s"'&;-][^\s"'&;]*)`)
})

// Command returns a redacted copy of a command line. The secrets in it are from then on found anywhere.
func (r *Redactor) Command(argv []string) []string {
	for _, found := range option().FindAllStringSubmatch(strings.Join(argv, " "), -1) {
		name, value := found[1]+found[2], found[3]
		// --key is as often an order's, and what follows --no-auth is no value of it.
		likely := secrecyOf(name) == secret || name != "key" && looksRandom(value)
		if likely && SecretName(name) && !strings.HasPrefix(name, "no-") && value[0] != '$' && !isSetting(value) {
			r.known.learn(value)
		}
	}
	var redacted []string
	for _, arg := range argv {
		r.Text(arg) // it may teach a value that an earlier argument holds
	}
	for _, arg := range argv {
		redacted = append(redacted, r.Text(arg))
	}
	return redacted
}

// Tape redacts a finished recording once more, because a later call may have
// shown that a value in an earlier one is a credential.
func (r *Redactor) Tape(t *Tape) {
	for i := range t.Header.Services {
		t.Header.Services[i].URL = r.Text(t.Header.Services[i].URL)
	}
	for i := range t.Events {
		r.Event(&t.Events[i])
	}
}

// HasPlaceholder reports whether a text holds a placeholder.
func HasPlaceholder(text string) bool { return withoutPlaceholders(text) != text }
