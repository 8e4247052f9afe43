package caller

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/answers"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/words"
)

// distinctive is the length from which a value is taken to be the same thing wherever it stands.
const distinctive = 8

// Next moves on after an answer. Each value that the recorded answer gave for a later request
// to carry, such as a job's id or a cookie, gives way to the one in the same place of this answer.
func (c Conversation) Next(heard *event.Claim) Conversation {
	later := c.Script[c.At+1:].with(c.swaps(heard))
	return Conversation{Script: slices.Concat(c.Script[:c.At+1], later), At: c.At + 1}
}

func (c Conversation) swaps(heard *event.Claim) (swaps []swap) {
	was, now := valuesOf(c.Step().Recorded), valuesOf(heard)
	for _, place := range slices.Sorted(maps.Keys(was)) {
		for i, old := range was[place][:min(len(was[place]), len(now[place]))] {
			if fresh := now[place][i]; fresh != old && c.mayCarry(place, old) {
				swaps = append(swaps, swap{old, fresh})
			}
		}
	}
	return swaps
}

// mayCarry reports whether a value in the next step's answer is one that a later request could take from there.
func (c Conversation) mayCarry(place, value string) bool {
	named := strings.HasSuffix(bare(place), "id") || strings.HasPrefix(place, "cookie ")
	return value != "" && (named || len(value) >= distinctive && !c.sent(value))
}

// sent reports whether the caller had a value before the service gave it.
func (c Conversation) sent(value string) bool {
	return slices.ContainsFunc(c.Script[:c.At+1], func(s Step) bool {
		return strings.Contains(s.Request.Path, value) || strings.Contains(s.Request.Text, value)
	})
}

// valuesOf lists an answer's values by their place in it.
func valuesOf(claim *event.Claim) map[string][]string {
	values := map[string][]string{}
	add := func(place, value string) {
		if u, err := url.Parse(value); err == nil && u.Host != "" && strings.HasPrefix(u.Scheme, "http") {
			value = u.RequestURI() // the next request has no more of it
		}
		values[place] = append(values[place], value)
	}
	for name, all := range claim.Answer.Header {
		for _, value := range all {
			if name == "Set-Cookie" {
				pair, _, _ := strings.Cut(value, ";")
				cookie, _, _ := strings.Cut(pair, "=")
				add("cookie "+cookie, pair)
			} else if !strings.HasPrefix(name, "Content-") || name == "Content-Location" {
				add("header "+name, value)
			}
		}
	}
	parts, _ := answers.Parts(claim.Answer)
	for _, part := range parts {
		if part.Value.Type == gjson.JSON {
			walk(part.Kind, part.Value, func(place string, leaf gjson.Result) { add(place, leaf.String()) })
		}
	}
	// Where a stream cuts its text differs from run to run, so only the whole of it counts.
	maps.DeleteFunc(values, func(place string, _ []string) bool { return strings.Contains(place, "delta") })
	add("text", answers.Read(claim.Status, claim.Answer).Text)
	if len(parts) == 1 && parts[0].Value.Type == gjson.String {
		add("body id", strings.TrimSpace(parts[0].Value.Str))
	}
	return values
}

// walk visits each string and number in a value, with the names that lead to it.
func walk(place string, value gjson.Result, visit func(place string, leaf gjson.Result)) {
	switch value.Type {
	case gjson.String, gjson.Number:
		visit(place, value)
	case gjson.JSON:
		for key, member := range value.ForEach {
			walk(strings.TrimSuffix(place+"."+key.Str, "."), member, visit)
		}
	default:
	}
}

// A swap puts a fresh value in the place of an old one.
type swap struct{ old, fresh string }

// with returns a copy of the script with other values in it.
func (s Script) with(swaps []swap) Script {
	if len(swaps) == 0 {
		return s
	}
	r := newRewriter(swaps)
	s = slices.Clone(s)
	for i := range s {
		step := &s[i]
		step.Request = r.message(step.Request)
		if step.Recorded != nil {
			claim := *step.Recorded
			claim.Answer = new(r.message(*claim.Answer))
			step.Recorded = &claim
		}
		step.earlier = slices.Clone(step.earlier)
		for j, text := range step.earlier {
			step.earlier[j] = r.text(text)
		}
	}
	return s
}

// A rewriter makes all its swaps at once, so that none undoes another.
type rewriter struct {
	fresh map[string]string // by the old value, in each of its spellings
	olds  []string          // the longest first
}

func newRewriter(swaps []swap) rewriter {
	r := rewriter{fresh: map[string]string{}}
	for _, s := range swaps {
		// A value that needs no escapes may give way to one that does, so JSON's spelling comes last and stands.
		for _, spell := range []func(string) string{url.QueryEscape, url.PathEscape, strings.Clone, inJSON} {
			r.fresh[spell(s.old)] = spell(s.fresh)
		}
	}
	r.olds = slices.SortedFunc(maps.Keys(r.fresh), func(a, b string) int { return len(b) - len(a) })
	return r
}

func inJSON(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

func (r rewriter) message(m event.Message) event.Message {
	m.Path, m.Text = r.text(m.Path), r.text(m.Text)
	header := make(http.Header, len(m.Header))
	for name, values := range m.Header {
		for _, value := range values {
			header[name] = append(header[name], r.text(name + ": " + value)[len(name+": "):])
		}
	}
	m.Header = header
	return m
}

// beforeID is how the text ends before a short id, which anywhere else may be a number or a word like any other.
var beforeID = regexp.MustCompile(
	`(?i)(/|(id|key|session|thread|conversation|chat|job)"?\s*[:=]\s*"?|^cookie: (.*; )?)$`)

func (r rewriter) text(text string) string {
	olds := slices.DeleteFunc(slices.Clone(r.olds), func(old string) bool { return !strings.Contains(text, old) })
	var out strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(olds, func(old string) bool { return standsAt(text, at, old) })
		if i < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(r.fresh[olds[i]])
		at += len(olds[i])
	}
	return out.String()
}

func standsAt(text string, at int, value string) bool {
	end := at + len(value)
	switch {
	case !strings.HasPrefix(text[at:], value), end < len(text) && isWord(text[end]) && isWord(text[end-1]):
		return false
	case at > 0 && isWord(text[at-1]) && isWord(text[at]) && !words.EndsInEscape(text[:at]):
		return false
	}
	isName := strings.ContainsFunc(value, isDigit) && len(value) > 2
	return len(value) >= distinctive || isName || beforeID.MatchString(text[max(0, at-200):at])
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isWord(b byte) bool   { return isLetter(rune(b)) || isDigit(rune(b)) }
