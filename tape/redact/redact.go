// Package redact keeps secrets off tapes: it finds them, puts placeholders or
// decoys in their place, and writes recordings that are scrubbed as they grow.
package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A Redactor puts placeholders where secrets are, and decoys where card, bank
// and id numbers are. It is safe for concurrent use, never changes what it is
// given, and does nothing if it is nil.
type Redactor struct {
	*redaction
	source source // of the text that is being read
}

// settings are what a redactor is made from. They never change.
type settings struct {
	rules            tape.Rules
	environ          []string
	patterns, exempt []*regexp.Regexp
	keyNames         []string // the headers and fields that the rules call idempotency keys
}

// A redaction is what a redactor has learned.
type redaction struct {
	*settings
	known        knownSecrets
	aliases      *aliases
	placeholders map[string]string   // by variable
	variables    map[string][]*alias // of each one's values
	command      []string

	recording *recording
	anchoring anchoring
	sighted   map[string]bool
}

// New returns a redactor that knows the secrets in environ, a list of
// NAME=value in which a name may have several values.
func New(rules tape.Rules, environ []string) (_ *Redactor, err error) {
	// Sorted, so that two variables with one value always get the same one's placeholder.
	s := &settings{rules: rules, environ: slices.Sorted(slices.Values(environ))}
	if s.patterns, err = scan.CompilePatterns("redact", rules.Redact); err != nil {
		return nil, err
	}
	if s.exempt, err = scan.CompilePatterns("never_redact", rules.NeverRedact); err != nil {
		return nil, err
	}
	for _, tool := range rules.Tools {
		// The rules may be a stranger's, so they cannot pass a credential off as a key.
		name := tool.KeyHeader + tool.KeyField[strings.LastIndexByte(tool.KeyField, '.')+1:]
		if name != "" && secrecyOf(name) != secret && !strings.HasSuffix(strings.ToLower(name), "authorization") {
			s.keyNames = append(s.keyNames, name)
		}
	}
	r := s.blank(nil)
	if err := r.readVariables(); err != nil {
		return nil, err
	}
	s.environ = r.tellingVariables()
	return r, nil
}

func (s *settings) blank(c *recording) *Redactor {
	return &Redactor{redaction: &redaction{
		settings: s, aliases: newAliases(), placeholders: map[string]string{},
		variables: map[string][]*alias{}, recording: c,
	}}
}

// fresh returns a redactor that knows only what r was told: the variables and the command.
func (r *Redactor) fresh(c *recording) *Redactor {
	fresh := r.blank(c)
	_ = fresh.readVariables() // New has read the same ones
	if len(r.command) > 0 {
		fresh.Command(r.command)
	}
	return fresh
}

// Fork returns a redactor for one run. It has learned nothing from any call,
// so a run's tape does not depend on the runs before it.
func (r *Redactor) Fork() *Redactor {
	if r == nil {
		return nil
	}
	return r.fresh(r.recording)
}

func (r *Redactor) from(s source) *Redactor { return &Redactor{r.redaction, s} }

// isExempt reports whether the rules say that a number, or a segment of a path, is no secret.
func (r *Redactor) isExempt(value string) bool {
	return slices.ContainsFunc(r.exempt, func(pattern *regexp.Regexp) bool { return pattern.MatchString(value) })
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
	version := r.version()
	if redacted := redact(original); r.version() == version {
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
	e.Reply = revised(e.Reply, r.from(fromService).reply)
	e.Delivery = revised(e.Delivery, r.delivery)
	e.Claim = revised(e.Claim, r.claim)
	e.Exit = revised(e.Exit, func(x *event.Exit) bool { return r.texts(&x.Crash, &x.Stdout, &x.Stderr) })
	e.Check = revised(e.Check, func(c *event.Check) bool { return r.texts(&c.Output) })
	e.Touch = revised(e.Touch, func(t *event.Touch) bool { return r.texts(&t.Target) })
	e.Doubt = revised(e.Doubt, r.doubt)
	e.Fault = revised(e.Fault, func(f *event.Fault) bool { return r.texts(&f.Step, &f.Detail) })
	e.Point = revised(e.Point, func(p *event.Point) bool { return r.texts(&p.Name) })
	e.Outcome = revised(e.Outcome, func(o *event.Outcome) bool { return r.texts(&o.Intent, &o.Confirms) })
	e.Report = revised(e.Report, func(p *event.Report) bool {
		return r.texts(&p.Name, &p.State, &p.Intent, &p.Key, &p.Tool, &p.Resource, &p.Arguments, &p.Reason)
	})
	return e
}

func (r *Redactor) doubt(d *event.Doubt) bool { return r.texts(&d.Subject, &d.Reason, &d.Remedy) }

func (r *Redactor) request(original *event.Request) *event.Request {
	redacted := revised(original, func(q *event.Request) (changed bool) {
		q.Header, changed = r.header(q.Header)
		if edits := r.find(scan.View(q.Body), base64Layers); len(edits) > 0 {
			q.Body = applyToBytes(scan.View(q.Body), edits)
			q.Header, changed = withLength(q.Header, len(q.Body)), true
		}
		if guess := revised(q.Guess, r.doubt); guess != q.Guess {
			q.Guess, changed = guess, true
		}
		return r.texts(&q.URL, &q.Name, &q.Step, &q.Resource, &q.Key, &q.Parent) || changed
	})
	r.learnByPlace(redacted)
	return redacted
}

func (r *Redactor) reply(reply *event.Reply) (changed bool) {
	reply.Header, changed = r.header(reply.Header)
	if edits := r.findInReply(reply.Body()); len(edits) > 0 {
		reply.Chunks, changed = editChunks(reply.Chunks, edits), true
		if reply.IsWhole() {
			reply.Header = withLength(reply.Header, len(reply.Body()))
		}
	}
	original := reply.Answer
	reply.Answer = revised(original, func(a *event.Answer) bool {
		a.Calls = slices.Clone(a.Calls)
		edited := r.texts(&a.Text)
		for i := range a.Calls {
			edited = r.texts(&a.Calls[i].Arguments, &a.Calls[i].Form) || edited
		}
		a.Hosted = slices.Clone(a.Hosted)
		for i := range a.Hosted {
			edited = r.texts(&a.Hosted[i].Item) || edited
		}
		a.Reasoning = slices.Clone(a.Reasoning)
		for i := range a.Reasoning {
			// Under its name, the signature is redacted as it is in the body.
			const before, after = `"signature":"`, `"`
			thought := &a.Reasoning[i]
			member := before + thought.Signature + after
			edited = r.texts(&thought.Text, &member) || edited
			thought.Signature = strings.TrimSuffix(strings.TrimPrefix(member, before), after)
		}
		return edited
	})
	return changed || reply.Answer != original
}
