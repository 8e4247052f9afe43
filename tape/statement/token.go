package statement

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	word      tokenKind = iota // a keyword or a name, in lower case
	quoted                     // a name in double quotes
	text                       // a string constant
	number                     // a numeric constant
	parameter                  // $1
	symbol                     // any other single character
)

// A token is one piece of SQL. Comments and spaces are none.
type token struct {
	kind  tokenKind
	value string // without quotes or escapes
	raw   string
	// spaced means that a space or a comment comes before it.
	spaced bool
	// depth counts the brackets around it. A bracket itself is outside its pair.
	depth int
}

func (t token) is(value string) bool { return t.value == value && (t.kind == word || t.kind == symbol) }
func (t token) isName() bool         { return t.kind == word || t.kind == quoted }
func (t token) isValue() bool        { return t.kind == text || t.kind == number || t.kind == parameter }

var (
	dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\d_]*)?\$`)
	numeral     = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`)
	escapes     = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `''`, `'`, `\n`, "\n", `\t`, "\t", `\r`, "\r")
)

// tokenize never fails: the server will refuse what is not SQL.
func tokenize(sql string) (tokens []token) {
	depth := 0
	for {
		rest := skipSpace(sql)
		if rest == "" {
			return tokens
		}
		t := first(rest)
		if t.is(")") || t.is("]") {
			depth--
		}
		t.spaced, t.depth = len(rest) < len(sql), depth
		if t.is("(") || t.is("[") {
			depth++
		}
		tokens, sql = append(tokens, t), rest[len(t.raw):]
	}
}

func skipSpace(sql string) string {
	for {
		switch sql = strings.TrimLeft(sql, " \t\r\n\f"); {
		case strings.HasPrefix(sql, "--"):
			_, sql, _ = strings.Cut(sql, "\n")
		case strings.HasPrefix(sql, "/*"):
			sql = afterComment(sql[2:])
		default:
			return sql
		}
	}
}

// afterComment allows for comments that nest.
func afterComment(sql string) string {
	for open := 1; open > 0 && sql != ""; {
		switch {
		case strings.HasPrefix(sql, "/*"):
			open, sql = open+1, sql[2:]
		case strings.HasPrefix(sql, "*/"):
			open, sql = open-1, sql[2:]
		default:
			sql = sql[1:]
		}
	}
	return sql
}

// first returns the token that sql begins with.
func first(sql string) token {
	switch c := sql[0]; {
	case c == '\'':
		raw, inside := quotedText(sql, 0, false)
		return token{kind: text, raw: raw, value: strings.ReplaceAll(inside, "''", "'")}
	case c == '"':
		raw, inside := quotedText(sql, 0, false)
		return token{kind: quoted, raw: raw, value: strings.ReplaceAll(inside, `""`, `"`)}
	case (c == 'e' || c == 'E') && strings.HasPrefix(sql[1:], "'"):
		raw, inside := quotedText(sql, 1, true)
		return token{kind: text, raw: raw, value: escapes.Replace(inside)}
	case c == '$':
		return afterDollar(sql)
	case isDigit(c) || c == '.' && len(sql) > 1 && isDigit(sql[1]):
		raw := numeral.FindString(sql)
		return token{kind: number, raw: raw, value: raw}
	case isLetter(c):
		end := 1
		for end < len(sql) && (isLetter(sql[end]) || isDigit(sql[end]) || sql[end] == '$') {
			end++
		}
		return token{kind: word, raw: sql[:end], value: strings.ToLower(sql[:end])}
	}
	return token{kind: symbol, raw: sql[:1], value: sql[:1]}
}

// quotedText reads from the quote at opening to the one that closes it.
func quotedText(sql string, opening int, backslashes bool) (raw, inside string) {
	quote := sql[opening]
	for i := opening + 1; i < len(sql); i++ {
		switch {
		case backslashes && sql[i] == '\\', sql[i] == quote && i+1 < len(sql) && sql[i+1] == quote:
			i++
		case sql[i] == quote:
			return sql[:i+1], sql[opening+1 : i]
		}
	}
	return sql, sql[opening+1:]
}

func afterDollar(sql string) token {
	if rest := strings.TrimLeft(sql[1:], "0123456789"); len(rest) < len(sql)-1 {
		raw := sql[:len(sql)-len(rest)]
		return token{kind: parameter, raw: raw, value: raw[1:]}
	}
	tag := dollarQuote.FindString(sql)
	if tag == "" {
		return token{kind: symbol, raw: "$", value: "$"}
	}
	inside, rest, _ := strings.Cut(sql[len(tag):], tag)
	return token{kind: text, raw: sql[:len(sql)-len(rest)], value: inside}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

// A phrase is a run of tokens.
type phrase []token

// at is safe past either end.
func (p phrase) at(i int) token {
	if i < 0 || i >= len(p) {
		return token{kind: symbol}
	}
	return p[i]
}

// has reports whether the words come at this place.
func (p phrase) has(i int, words ...string) bool {
	for k, w := range words {
		if !p.at(i + k).is(w) {
			return false
		}
	}
	return true
}

// find returns the place at which the words come outside of any further bracket, or -1.
func (p phrase) find(words ...string) int {
	for i := range p {
		if p[i].depth == p[0].depth && p.has(i, words...) {
			return i
		}
	}
	return -1
}

// until returns what comes before the first of these words, brackets aside.
func (p phrase) until(words ...string) phrase {
	for _, w := range words {
		if i := p.find(w); i >= 0 {
			p = p[:i]
		}
	}
	return p
}

// split cuts at each separator that is outside of any further bracket.
func (p phrase) split(separator string) (parts []phrase) {
	for len(p) > 0 {
		part := p.until(separator)
		parts, p = append(parts, part), p[min(len(part)+1, len(p)):]
	}
	return parts
}

// inside returns what the bracket at i holds, and the place after it. It is empty if none opens there.
func (p phrase) inside(i int) (_ phrase, next int) {
	if !p.at(i).is("(") {
		return nil, i
	}
	end := i + 1
	for end < len(p) && p[end].depth > p[i].depth {
		end++
	}
	return p[i+1 : end], min(end+1, len(p))
}

// name reads a name that may be qualified, and returns the place after it. The usual schema is left out.
func (p phrase) name(i int) (name string, next int) {
	var parts []string
	for p.at(i).isName() {
		parts = append(parts, p[i].value)
		if i++; !p.at(i).is(".") {
			break
		}
		i++
	}
	return strings.TrimPrefix(strings.Join(parts, "."), "public."), min(i, len(p))
}
