// Package statement reads as much of PostgreSQL's SQL as it takes to say what a
// statement changes, and with which values. What really happened is for the server to say.
package statement

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/match"
)

// Kind is the part that a statement plays.
type Kind int

// The kinds.
const (
	Other Kind = iota // changes no row: a query, a setting, a definition
	Write
	Begin
	Commit
	Rollback
	Savepoint
	Release
	RollbackTo
	Prepare // names the statement that is Inner
	Execute // runs one that was named
	// ServerWide changes what all of a server's databases share, such as a role.
	ServerWide
	// Routine defines a function that may write.
	Routine
)

// A Statement is what is known of one before it runs.
type Statement struct {
	Kind Kind
	// Verb is "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY", "CALL" or "DO", for a write.
	Verb string
	// Target is a write's table or routine, or the name of a savepoint or of a prepared statement.
	Target string
	// Repeatable means that a write adds nothing when it is run again with the same values.
	Repeatable bool
	// Uncounted means that the server will not say whether the write changed a row.
	Uncounted bool
	// Isolation is the level that it sets, in lower case, and ForSession that this outlasts the transaction.
	Isolation  string
	ForSession bool
	Inner      *Statement

	// Text has each of the Values by its name, as in "id = :id". Only writes, and Execute, have them.
	Text   string
	Values []Value
}

// Parse reads the statements of a query. Writes reports whether a function is known to change rows.
func Parse(sql string, writes func(function string) bool) (statements []*Statement) {
	for _, p := range phrase(tokenize(sql)).split(";") {
		if len(p) > 0 {
			statements = append(statements, read(p, writes))
		}
	}
	return statements
}

func read(p phrase, writes func(string) bool) *Statement {
	if s := readControl(p); s != nil {
		return s
	}
	s := new(Statement)
	switch verb := p.at(0).value; {
	case verb == "prepare" && p.find("as") > 0:
		return &Statement{Kind: Prepare, Target: p.at(1).value, Inner: read(p[p.find("as")+1:], writes)}
	case verb == "execute":
		s.Kind, s.Target = Execute, p.at(1).value
	case verb == "create" || verb == "alter" || verb == "drop":
		return readDefinition(p)
	case verb == "call" || verb == "do":
		if s.Target, _ = p.name(1); verb == "do" {
			s.Target = "block"
		}
		if verb == "do" && !changesRows(p) {
			return new(Statement)
		}
		s.Kind, s.Verb, s.Uncounted = Write, strings.ToUpper(verb), true
	case s.readWrite(p), s.readHiddenWrite(p, writes):
	default:
		return s
	}
	s.Text, s.Values = nameValues(p)
	return s
}

// readControl returns nil unless the statement steers a transaction.
func readControl(p phrase) *Statement {
	s, last := new(Statement), p.at(len(p)-1).value
	switch verb := p.at(0).value; {
	case verb == "begin" || verb == "start":
		s.Kind = Begin
	case verb == "commit" || verb == "end" || p.has(0, "prepare", "transaction"):
		s.Kind = Commit
	case (verb == "rollback" || verb == "abort") && p.find("to") > 0:
		s.Kind, s.Target = RollbackTo, last
	case verb == "rollback" || verb == "abort":
		s.Kind = Rollback
	case verb == "savepoint":
		s.Kind, s.Target = Savepoint, last
	case verb == "release":
		s.Kind, s.Target = Release, last
	case verb != "set":
		return nil
	}
	if i := p.find("isolation", "level"); i > 0 {
		s.Isolation, s.ForSession = p.at(i+2).value, p.find("characteristics") > 0
	} else if p.find("default_transaction_isolation") > 0 {
		s.Isolation, s.ForSession = strings.ToLower(last), true
	}
	return s
}

var serverWide = []string{"database", "role", "user", "group", "system", "tablespace", "subscription"}

func readDefinition(p phrase) *Statement {
	if slices.ContainsFunc(serverWide, p.at(1).is) && !p.at(2).is("mapping") {
		return &Statement{Kind: ServerWide, Verb: strings.ToUpper(p[0].value + " " + p[1].value)}
	}
	if i := p.find("function"); (i == 1 || i == 3) && p[0].is("create") && changesRows(p) {
		_, next := p.name(i + 1)
		return &Statement{Kind: Routine, Target: p.at(next - 1).value}
	}
	return new(Statement)
}

// WriteInBody finds a write in the source of a routine. It suits both Go and PostgreSQL.
const WriteInBody = `(?i)(insert\s+into|delete\s+from|merge\s+into|update\s+\S+(\s+\S+){0,2}\s+set)\s`

var writeInBody = regexp.MustCompile(WriteInBody)

func changesRows(p phrase) bool {
	return slices.ContainsFunc(p, func(t token) bool { return t.kind == text && writeInBody.MatchString(t.value) })
}

// readWrite reports whether the statement's own verb changes rows.
func (s *Statement) readWrite(p phrase) bool {
	if p.at(0).is("with") {
		p = p[len(p.until("insert", "update", "delete", "merge", "select")):]
	}
	verb, i := p.at(0).value, 1
	switch {
	case p.at(0).kind != word:
		return false
	case verb == "copy" && p.find("from") < 0:
		return false
	case !slices.Contains([]string{"insert", "update", "delete", "merge", "truncate", "copy"}, verb):
		return false
	}
	for slices.ContainsFunc([]string{"into", "from", "table", "only"}, p.at(i).is) {
		i++
	}
	s.Kind, s.Verb = Write, strings.ToUpper(verb)
	s.Target, _ = p.name(i)
	switch set := p.find("set"); {
	case verb == "delete" || verb == "truncate":
		s.Repeatable = true
	case set > 0:
		s.Repeatable = !accumulates(p[set+1:].until("from", "where", "returning", "when"))
	}
	return true
}

// accumulates reports whether an assignment builds on the column's old value, as "n = n + 1" does.
func accumulates(assignments phrase) bool {
	return slices.ContainsFunc(assignments.split(","), func(a phrase) bool {
		if len(a) < 2 || match.IsUpkeep(match.Value{Field: a[0].value}) {
			return false
		}
		old, computes := false, false
		for i := 1; i < len(a); i++ {
			old = old || a[i].isName() && a[i].value == a[0].value && !a.at(i-2).is("excluded")
			computes = computes || a[i].kind == symbol && strings.Contains("+-*/|", a[i].value) ||
				slices.ContainsFunc([]string{"not", "concat", "array_append", "array_cat"}, a[i].is)
		}
		return old && computes
	})
}

// readHiddenWrite reports whether a query changes rows on the side: in a WITH, or through a function.
func (s *Statement) readHiddenWrite(p phrase, writes func(string) bool) bool {
	if !p.at(0).is("select") && !p.at(0).is("with") {
		return false
	}
	for i := range p {
		if !p[i].is("(") {
			continue
		}
		switch before := p.at(i - 1); {
		case before.is("as") || before.is("materialized"):
			inner, _ := p.inside(i)
			s.Uncounted = s.readWrite(inner)
		case before.isName() && writes(before.value):
			s.Kind, s.Verb, s.Target, s.Uncounted = Write, "CALL", before.value, true
		}
		if s.Uncounted {
			return true
		}
	}
	return false
}
