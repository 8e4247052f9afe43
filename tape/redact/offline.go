package redact

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A recording is what a redactor must know of the tape that an offline run
// is matched with. A nil recording has nothing.
type recording struct {
	placeholders map[string]string // by variable
	aliases      map[string]bool
	// shown holds the values that stand on it in the clear, though a redactor would hide them.
	shown   map[string]bool
	anchors []anchor
}

func (c *recording) has(alias string) bool   { return c != nil && c.aliases[alias] }
func (c *recording) shows(value string) bool { return c != nil && c.shown[value] }

// placeholderFor returns a variable's placeholder, and whether that is the recording's.
func (c *recording) placeholderFor(variable, value string) (placeholder string, recorded bool) {
	if c != nil && event.IsPlaceholder(c.placeholders[variable]) {
		return c.placeholders[variable], true
	}
	if hashed := version1Placeholder(value); c.has(hashed) {
		return hashed, true
	}
	return Placeholder(variable), false
}

// Following returns a redactor for offline runs against a recording. It gives
// values the aliases that they have there, whatever the variables hold today,
// and leaves alone what stands there in the clear, so that calls still match.
func (r *Redactor) Following(header *tape.Header, events []event.Event) *Redactor {
	c := &recording{placeholders: header.Placeholders, aliases: map[string]bool{}, shown: map[string]bool{}}
	for _, secret := range header.Rules.Secrets {
		c.aliases[secret.Placeholder] = true
	}
	for _, placeholder := range header.Placeholders {
		c.aliases[placeholder] = true
	}
	surveyor := r.fresh(nil)
	surveyor.aliases.forgetUse()
	surveyor.sighted = c.aliases
	for _, e := range events {
		surveyor.Event(&e)
	}
	for value, a := range surveyor.aliases.byValue {
		c.shown[value] = a.used.Load()
	}
	for value := range surveyor.aliases.innocent {
		c.shown[value] = true
	}
	c.anchors = anchorsOf(events, c.aliases)
	return r.fresh(c)
}

// Shows reports whether the recording that r follows has a value in the clear.
func (r *Redactor) Shows(value string) bool { return r.recording.shows(strings.TrimSpace(value)) }

// sight notes an alias that already stands in a text, while a recording is surveyed.
func (r *Redactor) sight(alias string) {
	if r.sighted != nil && alias != "" {
		r.sighted[strings.Clone(alias)] = true
	}
}

// An anchor is the text around a value that the agent sent before any service
// had told it: one from its own code, say. Nothing on the tape says what that
// value is, and its form may not give it away, so its place has to.
type anchor struct{ before, alias, after string }

const (
	maxAnchors                = 64
	anchorBefore, anchorAfter = 32, 8
)

func anchorsOf(events []event.Event, aliases map[string]bool) (anchors []anchor) {
	var index knownSecrets
	for text := range aliases {
		if len(text) >= minSecret {
			index.declare(text, &alias{text: text})
		}
	}
	if len(index.values) == 0 {
		return nil
	}
	seen, counter := map[string]bool{}, newAliases()
	for _, e := range events {
		for _, text := range textsOf(&e) {
			found := settle(index.find(nil, text, counter))
			for i, at := range found {
				if e.Request != nil && !seen[at.with] && len(anchors) < maxAnchors {
					start, end := max(0, at.start-anchorBefore), min(len(text), at.end+anchorAfter)
					if i > 0 {
						start = max(start, found[i-1].end)
					}
					if i+1 < len(found) {
						end = min(end, found[i+1].start)
					}
					anchors = append(anchors, anchor{text[start:at.start], at.with, text[at.end:end]})
				}
				seen[at.with] = true
			}
		}
	}
	// A place where the recording also has ordinary values says nothing.
	return slices.DeleteFunc(anchors, func(a anchor) bool {
		return len(a.before) < anchorAfter || slices.ContainsFunc(events, func(e event.Event) bool {
			return e.Request != nil && slices.ContainsFunc(textsOf(&e), func(text string) bool {
				return a.valueIn(text) != ""
			})
		})
	})
}

// textsOf lists the parts of a call that are matched.
func textsOf(e *event.Event) []string {
	switch {
	case e.Request != nil:
		return []string{e.Request.URL, scan.View(e.Request.Body)}
	case e.Reply != nil:
		return []string{scan.View(e.Reply.Body())}
	}
	return nil
}

// valueIn returns the first value that stands in the anchor's place and is no alias, or "".
func (a anchor) valueIn(text string) string {
	for found := a.before != ""; found; {
		if _, text, found = strings.Cut(text, a.before); !found {
			break
		}
		value := text[:scan.Span(text, isBare)]
		if !event.IsPlaceholder(a.alias) {
			value = text[:min(len(text), len(a.alias))]
		} else if end := strings.Index(text[:min(len(text), len(value)+len(a.after))], a.after); a.after != "" &&
			end >= 0 {
			value = value[:end]
		}
		fits := event.IsPlaceholder(a.alias) || sameForm(value, a.alias) && !isDecoy(compact(value))
		if fits && isSearchable(value) && strings.HasPrefix(text[len(value):], a.after) {
			return value
		}
	}
	return ""
}

// anchoring is one run's progress through the recording's anchors.
type anchoring struct {
	mu    sync.Mutex
	bound [maxAnchors]bool
}

// learnByPlace learns the values in a redacted request that stand where the recording has an alias.
func (r *Redactor) learnByPlace(request *event.Request) {
	if r.recording == nil || len(r.recording.anchors) == 0 || request == nil {
		return
	}
	r.anchoring.mu.Lock()
	defer r.anchoring.mu.Unlock()
	for i, place := range r.recording.anchors {
		for _, text := range []string{request.URL, scan.View(request.Body)} {
			if r.anchoring.bound[i] {
				break
			}
			r.anchoring.bound[i] = strings.Contains(text, place.before+place.alias)
			if value := place.valueIn(text); value != "" && !r.anchoring.bound[i] {
				r.anchoring.bound[i] = true
				r.known.learn(value, place.alias, r.aliases.add(value, textSecret, fromAgent, func() string {
					return place.alias
				}))
			}
		}
	}
}

// Reveal gives an offline agent back the values that it has itself sent, where
// a stand-in's reply has their aliases, so that it recognises its own data.
func (r *Redactor) Reveal(chunks []event.Chunk) []event.Chunk {
	if r == nil || r.recording == nil {
		return chunks
	}
	r.aliases.mu.RLock()
	defer r.aliases.mu.RUnlock()
	const most = 256 // an agent that signs each call has no end of values
	for _, value := range r.aliases.forgettable[:min(most, len(r.aliases.forgettable))] {
		a := r.aliases.byValue[value]
		needsEscapes := strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c == '"' || c == '\\' })
		// Only what will be found again may be put back, or the reply would carry it onto the tape.
		if a.source != fromAgent || needsEscapes || !r.recording.has(a.text) || !r.known.has(value) {
			continue
		}
		for i, chunk := range chunks {
			// An AWS frame begins with a zero, and its length and checksum must hold.
			if bytes.Contains(chunk.Data, []byte(a.text)) && chunk.Data[0] != 0 {
				chunks = slices.Clone(chunks)
				chunks[i].Data = bytes.ReplaceAll(chunk.Data, []byte(a.text), []byte(value))
			}
		}
	}
	return chunks
}
