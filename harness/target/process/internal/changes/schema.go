package changes

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A table is what its CREATE statement says of how its rows are stored.
type table struct {
	name string
	root int
	// columns are in the order in which they are stored.
	columns []string
	// rowid is the INTEGER PRIMARY KEY, whose value is stored apart from the row.
	rowid        string
	withoutRowid bool
	counts       bool // AUTOINCREMENT
	// keys are the primary key, unless that is the rowid, and then the unique ones.
	keys [][]string
}

// tables lists those that hold the agent's rows. The inner tables of a search index do not.
func (r *reader) tables() (tables []*table) {
	if r.header == nil {
		return nil
	}
	var virtual []string
	r.walk(1, func(page int) {
		for _, row := range r.rows(r.node(page)) {
			values := append(r.values(row.payload), make([]any, 5)...) // type, name, table, root page, sql
			name, _ := values[1].(string)
			root, _ := values[3].(int64)
			sql, _ := values[4].(string)
			switch {
			case values[0] != "table" || strings.HasPrefix(name, "sqlite_"):
			case root == 0:
				virtual = append(virtual, name+"_")
			default:
				tables = append(tables, parseTable(name, int(root), sql))
			}
		}
	})
	return slices.DeleteFunc(tables, func(t *table) bool {
		return slices.ContainsFunc(virtual, func(prefix string) bool {
			rest, isInner := strings.CutPrefix(t.name, prefix)
			return isInner && slices.Contains([]string{"data", "idx", "docsize", "config", "segments", "segdir", "stat"}, rest)
		})
	})
}

var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" +
	`|\[[^\]]*\]|[\w$\x{80}-\x{10FFFF}]+|\S`)

// A clause is the tokens between two commas. What is in brackets is one token, "(", and is kept in groups.
type clause struct {
	tokens []string
	groups [][]clause
}

// parseClauses reads up to the bracket that closes a list, and returns what follows.
func parseClauses(tokens []string) (clauses []clause, rest []string) {
	var c clause
	for len(tokens) > 0 {
		token := tokens[0]
		switch tokens = tokens[1:]; {
		case token == ")":
			return append(clauses, c), tokens
		case token == ",":
			clauses, c = append(clauses, c), clause{}
		case token == "(":
			var group []clause
			group, tokens = parseClauses(tokens)
			c.tokens, c.groups = append(c.tokens, token), append(c.groups, group)
		case !strings.HasPrefix(token, "--") && !strings.HasPrefix(token, "/*"):
			c.tokens = append(c.tokens, token)
		}
	}
	return append(clauses, c), nil
}

func (c clause) has(words string) bool {
	return strings.Contains(" "+strings.ToUpper(strings.Join(c.tokens, " "))+" ", " "+words+" ")
}

// name is the clause's first token, without its quotes.
func (c clause) name() string {
	if len(c.tokens) == 0 {
		return ""
	}
	name := c.tokens[0]
	if quote := name[:1]; len(name) > 1 && strings.Contains("\"'`[", quote) {
		return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
	}
	return name
}

var constraintWord = regexp.MustCompile(`(?i)^(constraint|primary|unique|check|foreign)$`)

func parseTable(name string, root int, sql string) *table {
	t := &table{name: name, root: root}
	statement, _ := parseClauses(sqlToken.FindAllString(sql, -1))
	if len(statement[0].groups) == 0 {
		return t
	}
	t.withoutRowid = slices.ContainsFunc(statement, func(c clause) bool { return c.has("WITHOUT ROWID") })
	var primary, integers []string
	for _, c := range statement[0].groups[0] {
		if len(c.tokens) == 0 {
			continue
		}
		key := []string{c.name()}
		if constraintWord.MatchString(c.tokens[0]) {
			key = t.listed(c)
		} else if isComputed := c.has("AS (") && !c.has("STORED"); !isComputed {
			t.columns = append(t.columns, c.name())
		}
		if len(c.tokens) > 1 && strings.EqualFold(c.tokens[1], "integer") && !c.has("KEY DESC") {
			integers = append(integers, c.name())
		}
		t.counts = t.counts || c.has("AUTOINCREMENT")
		if c.has("PRIMARY KEY") {
			primary = key
		} else if c.has("UNIQUE") && len(key) > 0 {
			t.keys = append(t.keys, key)
		}
	}
	if t.withoutRowid {
		t.columns = slices.Concat(primary, slices.DeleteFunc(t.columns, func(c string) bool { return slices.Contains(primary, c) }))
	}
	if len(primary) == 1 && slices.Contains(integers, primary[0]) && !t.withoutRowid {
		t.rowid = primary[0]
	} else if len(primary) > 0 {
		t.keys = slices.Insert(t.keys, 0, primary)
	}
	return t
}

// listed returns the columns that a table's constraint names.
func (t *table) listed(constraint clause) (names []string) {
	if len(constraint.groups) == 0 {
		return nil
	}
	for _, c := range constraint.groups[0] {
		if i := slices.IndexFunc(t.columns, func(name string) bool { return strings.EqualFold(name, c.name()) }); i >= 0 {
			names = append(names, t.columns[i])
		}
	}
	return names
}

// fields names a row's values.
func (t *table) fields(rowid int64, values []any) (fields []field) {
	for i, value := range values {
		f := field{"column " + strconv.Itoa(i+1), value}
		if i < len(t.columns) {
			f.name = t.columns[i]
		}
		if f.name == t.rowid {
			f.value = rowid
		}
		fields = append(fields, f)
	}
	return fields
}
