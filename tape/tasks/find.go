package tasks

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxListed is how many tasks an error lists.
const maxListed = 10

// A hit is how well a task matches a text.
type hit int

const (
	miss   hit = iota
	inWord     // as B20 is in B202
	asWord
	byID
)

// Find returns the task of a tape that has an id or, failing that, the one that holds the text, in any
// letter case. Whole words go before parts of words. It is an error if none does, or if several do that are
// not attempts at the same work.
func Find(path, text string) (*Task, error) {
	wanted := strings.ToLower(strings.TrimSpace(text))
	if wanted == "" {
		return nil, fmt.Errorf("%s: to pick a task, give its id or some text in it, such as an order number", path)
	}
	var index *Index
	hits, best := map[string]hit{}, miss
	err := scan(path, func(header *tape.Header) func(*event.Event) {
		index = NewIndex(header)
		return func(e *event.Event) {
			if index.Observe(e); index.Task(e.Task) != nil && hits[e.Task] < asWord {
				hits[e.Task] = max(hits[e.Task], hitIn(e, wanted))
				best = max(best, hits[e.Task])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	index.End()
	if t := index.Task(text); t != nil {
		return t, nil
	}
	if best == miss {
		return nil, fmt.Errorf("%s: no task has the id or the text %q; what was redacted cannot be found. It has %s",
			path, text, list(index.Tasks))
	}
	found := slices.DeleteFunc(slices.Clone(index.Tasks), func(t *Task) bool { return hits[t.ID] != best })
	chain := found[0].Chain()
	if slices.ContainsFunc(found, func(t *Task) bool { return !slices.Contains(chain, t) }) {
		return nil, fmt.Errorf("%s: give an id, or more of the text, as %q is in %s", path, text, list(found))
	}
	return found[len(found)-1], nil
}

func list(all []*Task) string {
	var text strings.Builder
	switch len(all) {
	case 0:
		return "no tasks"
	case 1:
		text.WriteString("one task:")
	default:
		fmt.Fprintf(&text, "%d tasks:", len(all))
	}
	for _, t := range all[:min(len(all), maxListed)] {
		fmt.Fprintf(&text, "\n  %s  %s", t.ID, t.About)
	}
	if more := len(all) - maxListed; more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", more)
	}
	return text.String()
}

func hitIn(e *event.Event, wanted string) (best hit) {
	if strings.EqualFold(e.Task, wanted) {
		return byID
	}
	for _, text := range textsOf(e) {
		best = max(best, find(strings.ToLower(text), wanted))
	}
	return best
}

func find(text, wanted string) (best hit) {
	joins := func(c rune, _ int) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
	for from := 0; ; {
		at := strings.Index(text[from:], wanted)
		if at < 0 {
			return best
		}
		at += from
		if !joins(utf8.DecodeLastRuneInString(text[:at])) && !joins(utf8.DecodeRuneInString(text[at+len(wanted):])) {
			return asWord
		}
		best, from = inWord, at+1
	}
}

// textsOf lists what an event says, also without its escapes.
func textsOf(e *event.Event) []string {
	texts := []string{e.Task}
	add := func(header http.Header, parts ...string) {
		for _, values := range header {
			texts = append(texts, values...)
		}
		for _, part := range parts {
			texts = appendUnescaped(texts, part)
		}
	}
	switch {
	case e.Request != nil:
		add(e.Request.Header, e.Request.URL, e.Request.Name, string(e.Request.Body))
	case e.Reply != nil && e.Reply.Answer != nil: // a stream has its words in pieces
		add(e.Reply.Header, e.Reply.Answer.ID, e.Reply.Answer.Text)
		for _, call := range e.Reply.Answer.Calls {
			add(nil, call.ID, call.Arguments)
		}
	case e.Reply != nil:
		add(e.Reply.Header, string(e.Reply.Body()))
	case e.Delivery != nil && e.Delivery.Request != nil:
		add(e.Delivery.Request.Header, e.Delivery.Request.Path, e.Delivery.Request.Text)
	case e.Claim != nil && e.Claim.Answer != nil:
		add(e.Claim.Answer.Header, e.Claim.Answer.Text)
	}
	return texts
}

func appendUnescaped(texts []string, text string) []string {
	texts = append(texts, text)
	if strings.Contains(text, `\`) && gjson.Valid(text) {
		return appendStrings(texts, gjson.Parse(text), maxDepth)
	}
	if plain, err := url.QueryUnescape(text); err == nil && plain != text {
		return append(texts, plain)
	}
	return texts
}

// maxDepth keeps the time linear: each level of JSON is read once for each level above it.
const maxDepth = 16

func appendStrings(texts []string, value gjson.Result, depth int) []string {
	if value.Type == gjson.String {
		return append(texts, value.Str)
	}
	if value.Type == gjson.JSON && depth > 0 {
		value.ForEach(func(_, inner gjson.Result) bool {
			texts = appendStrings(texts, inner, depth-1)
			return true
		})
	}
	return texts
}
