package match

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A Mismatch is the first place where two requests differ. It is zero if they match.
type Mismatch struct {
	// Where is "method", "host", "path", "query.page", "body" or "body.messages.2.content".
	Where string `json:"where"`
	// Diff marks what was recorded with - and what came with +.
	Diff string `json:"diff"`
	// Rule is a line for mishap.yaml that accepts the difference, if one can.
	Rule string `json:"rule,omitzero"`
}

// Explain finds the first difference that matching does not overlook.
func (m *Matcher) Explain(recorded, got *event.Request) Mismatch {
	a, b := m.canonical(recorded), m.canonical(got)
	switch {
	case a.method != b.method:
		return Mismatch{Where: "method", Diff: shortDiff(a.method, b.method)}
	case a.host != b.host:
		return Mismatch{Where: "host", Diff: shortDiff(a.host, b.host)}
	case a.path != b.path:
		return Mismatch{"path", shortDiff(a.path, b.path), patternRule(a.path, b.path, "/", `[^/]+`)}
	case a.query != b.query:
		d := diverge(nil, gjson.Parse(a.query), gjson.Parse(b.query))
		return Mismatch{"query." + d.path[0].name, d.diff(), rule("query", d.path[0].name)}
	}
	return explainText("body", a.body, b.body)
}

// explainText compares two canonical texts.
func explainText(where, a, b string) Mismatch {
	if a == b {
		return Mismatch{}
	}
	valueA, okA := parseJSON(a)
	valueB, okB := parseJSON(b)
	if !okA || !okB {
		return Mismatch{where, shortDiff(a, b), proseRule(a, b)}
	}
	d := diverge(nil, valueA, valueB)
	mismatch := Mismatch{Where: where, Diff: d.diff()}
	var field []string
	for i, step := range d.path {
		mismatch.Where += "." + step.name
		if step.inList && i < len(d.path)-1 || strings.Contains(step.name, ".") {
			step.name = "*"
		}
		field = append(field, step.name)
	}
	// Ignoring a whole prompt for one word of it would hide too much.
	if strings.Contains(d.a.Str, " ") && strings.Contains(d.b.Str, " ") {
		mismatch.Rule = proseRule(d.a.Str, d.b.Str)
	}
	if mismatch.Rule == "" && field != nil {
		mismatch.Rule = rule("fields", strings.Join(field, "."))
	}
	return mismatch
}

type divergence struct {
	path []pathStep
	a, b gjson.Result
}

type pathStep struct {
	name   string
	inList bool
}

// diverge descends into two canonical values that differ.
func diverge(path []pathStep, a, b gjson.Result) divergence {
	innerA, okA := parseJSON(a.Str)
	innerB, okB := parseJSON(b.Str)
	if okA && okB {
		a, b = innerA, innerB
	}
	if a.Type != gjson.JSON || b.Type != gjson.JSON || a.IsArray() != b.IsArray() {
		return divergence{path, a, b}
	}
	as, bs := membersOf(a), membersOf(b)
	for i := range max(len(as), len(bs)) {
		var x, y member
		switch {
		case i >= len(bs) || i < len(as) && as[i].name < bs[i].name:
			x = as[i]
		case i >= len(as) || as[i].name > bs[i].name:
			y = bs[i]
		default:
			x, y = as[i], bs[i]
		}
		if x.value.Raw != y.value.Raw {
			return diverge(append(path, pathStep{cmp.Or(x.name, y.name), a.IsArray()}), x.value, y.value)
		}
	}
	return divergence{path, a, b}
}

func (d divergence) diff() string {
	if d.a.Type == gjson.String && d.b.Type == gjson.String {
		return shortDiff(d.a.Str, d.b.Str)
	}
	return shortDiff(cmp.Or(d.a.Raw, "(absent)"), cmp.Or(d.b.Raw, "(absent)"))
}

// shortDiff shows the surroundings of the first difference.
func shortDiff(a, b string) string {
	const before, after = 24, 36
	head, _ := scan.CommonEnds([]byte(a), []byte(b))
	excerpt := func(s string) string {
		start, end := max(0, head-before), min(len(s), head+after)
		for start > 0 && !utf8.RuneStart(s[start]) {
			start--
		}
		for end < len(s) && !utf8.RuneStart(s[end]) {
			end++
		}
		return strings.Repeat("…", min(start, 1)) + s[start:end] + strings.Repeat("…", min(len(s)-end, 1))
	}
	return fmt.Sprintf("- %q\n+ %q", excerpt(a), excerpt(b))
}

// proseRule proposes to ignore the word that differs, or else the rest of its line.
func proseRule(a, b string) string {
	return cmp.Or(patternRule(a, b, " \n", `\S+`), patternRule(a, b, " \n", `.+`))
}

// patternRule proposes the text before the difference, followed by a wildcard,
// if that makes the line in which they differ the same.
func patternRule(a, b, separators, wildcard string) string {
	const context = 24
	head, _ := scan.CommonEnds([]byte(a), []byte(b))
	end := strings.LastIndexAny(a[:head], separators) + 1
	start := strings.LastIndexAny(a[:end], "\n>") + 1 // a mask's text is not in the request
	if end-start > context {
		start += strings.LastIndexAny(a[start:end-context], separators) + 1
	}
	pattern, err := regexp.Compile(regexp.QuoteMeta(a[start:end]) + wildcard)
	if err != nil || strings.Trim(a[start:end], separators) == "" || end-start > 4*context {
		return ""
	}
	lineA, _, _ := strings.Cut(a[start:], "\n")
	lineB, _, _ := strings.Cut(b[start:], "\n")
	if lineA == lineB || pattern.ReplaceAllString(lineA, someIgnored) != pattern.ReplaceAllString(lineB, someIgnored) {
		return ""
	}
	return rule("patterns", pattern.String())
}

func rule(key, value string) string {
	return "ignore: {" + key + ": ['" + strings.ReplaceAll(value, "'", "''") + "']}"
}
