package tape

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// A Redactor puts placeholders where secrets are. It is safe for concurrent
// use, never changes what it is given, and does nothing if it is nil.
type Redactor struct {
	known        knownSecrets
	patterns     []*regexp.Regexp
	placeholders map[string]string
	keyNames     []string // the headers and fields that the rules call idempotency keys
}

// minDeclared is the shortest secret that can be told from ordinary text at all.
const minDeclared = 4

// NewRedactor returns a redactor that knows the secrets in environ, a list of NAME=value.
func NewRedactor(rules Rules, environ []string) (*Redactor, error) {
	patterns, err := compilePatterns("redact", rules.Redact)
	if err != nil {
		return nil, err
	}
	r := &Redactor{patterns: patterns, placeholders: make(map[string]string)}
	for _, tool := range rules.Tools {
		// The rules may be a stranger's, so they cannot pass a credential off as a key.
		name := tool.KeyHeader + tool.KeyField[strings.LastIndexByte(tool.KeyField, '.')+1:]
		if name != "" && secrecyOf(name) != secret && !strings.HasSuffix(strings.ToLower(name), "authorization") {
			r.keyNames = append(r.keyNames, name)
		}
	}
	for _, entry := range environ {
		variable, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		declared := slices.ContainsFunc(rules.Secrets, func(s Secret) bool { return s.Variable == variable })
		switch {
		case value == "":
		case declared && len(value) < minDeclared:
			return nil, fmt.Errorf("secrets: %s is too short to be told from other text; give it at least %d characters", variable, minDeclared)
		case declared || SecretName(variable) && !isSetting(value):
			r.placeholders[variable] = Placeholder(value)
			if !IsPlaceholder(value) && (declared || len(value) >= minSecret && !isStandard(value)) {
				r.known.declare(value)
			}
			fallthrough
		default:
			r.findByForm(value, 0) // learns the password in DATABASE_URL, and the key inside a JSON credential
		}
	}
	return r, nil
}

// isSetting reports whether a secret-looking variable holds a switch or the path of a file.
func isSetting(value string) bool {
	if len(value) <= len("false") {
		return isStandard(value) && !strings.EqualFold(value, "none")
	}
	if !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, ".") && !strings.HasSuffix(value, ".json") {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// Placeholders maps each variable that holds a secret to what stands for its value.
func (r *Redactor) Placeholders() map[string]string {
	if r == nil || len(r.placeholders) == 0 {
		return nil
	}
	return maps.Clone(r.placeholders)
}

// Text redacts any text.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	return settled(r, text, r.text)
}

// Request returns a redacted copy, or the request itself if it is clean.
func (r *Redactor) Request(request *event.Request) *event.Request {
	if r == nil {
		return request
	}
	return settled(r, request, r.request)
}

// Event points e at redacted copies of those payloads that hold a secret.
func (r *Redactor) Event(e *event.Event) {
	if r != nil {
		*e = settled(r, *e, r.event)
	}
}

// settled redacts a second time if the first taught the redactor a value, which
// may also stand in a place that it had already passed.
func settled[T any](r *Redactor, original T, redact func(T) T) T {
	version := r.known.version.Load()
	if redacted := redact(original); r.known.version.Load() == version {
		return redacted
	}
	return redact(original)
}

func (r *Redactor) text(text string) string { return apply(text, r.find(text, base64Layers)) }

// texts redacts strings in place, and reports whether any changed.
func (r *Redactor) texts(texts ...*string) (changed bool) {
	for _, text := range texts {
		if clean := r.text(*text); clean != *text {
			*text, changed = clean, true
		}
	}
	return changed
}

// revised returns original, or a copy of it if revise changes that.
func revised[T any](original *T, revise func(*T) bool) *T {
	if original == nil {
		return nil
	}
	if revision := *original; revise(&revision) {
		return &revision
	}
	return original
}

func (r *Redactor) event(e event.Event) event.Event {
	e.Text = r.text(e.Text)
	e.Request = r.request(e.Request)
	e.Reply = revised(e.Reply, r.reply)
	e.Exit = revised(e.Exit, func(x *event.Exit) bool { return r.texts(&x.Crash, &x.Stdout, &x.Stderr) })
	e.Check = revised(e.Check, func(c *event.Check) bool { return r.texts(&c.Output) })
	e.Doubt = revised(e.Doubt, func(d *event.Doubt) bool { return r.texts(&d.Subject, &d.Reason, &d.Remedy) })
	e.Fault = revised(e.Fault, func(f *event.Fault) bool { return r.texts(&f.Step, &f.Detail) })
	e.Point = revised(e.Point, func(p *event.Point) bool { return r.texts(&p.Name) })
	e.Outcome = revised(e.Outcome, func(o *event.Outcome) bool { return r.texts(&o.Intent, &o.Confirms) })
	e.Report = revised(e.Report, func(p *event.Report) bool {
		return r.texts(&p.Name, &p.State, &p.Intent, &p.Key, &p.Tool, &p.Resource, &p.Arguments, &p.Reason)
	})
	return e
}

func (r *Redactor) request(original *event.Request) *event.Request {
	return revised(original, func(q *event.Request) (changed bool) {
		q.Header, changed = r.header(q.Header)
		if edits := r.find(view(q.Body), base64Layers); len(edits) > 0 {
			q.Body = applyToBytes(view(q.Body), edits)
			q.Header, changed = withLength(q.Header, len(q.Body)), true
		}
		return r.texts(&q.URL, &q.Name, &q.Step, &q.Resource, &q.Key) || changed
	})
}

func (r *Redactor) reply(reply *event.Reply) (changed bool) {
	reply.Header, changed = r.header(reply.Header)
	if edits := r.findInReply(reply.Body()); len(edits) > 0 {
		reply.Chunks, changed = editChunks(reply.Chunks, edits), true
		if isWhole(reply) {
			reply.Header = withLength(reply.Header, len(reply.Body()))
		}
	}
	original := reply.Answer
	reply.Answer = revised(original, func(a *event.Answer) bool {
		a.Calls = slices.Clone(a.Calls)
		edited := r.texts(&a.Text)
		for i := range a.Calls {
			edited = r.texts(&a.Calls[i].Arguments) || edited
		}
		return edited
	})
	return changed || reply.Answer != original
}
