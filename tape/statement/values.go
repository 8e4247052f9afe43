package statement

import (
	"slices"
	"strconv"
	"strings"
)

// A Value is a constant in a statement, or one of its parameters.
type Value struct {
	// Name is that of its column where the statement shows it, and otherwise v1, v2 and so on.
	Name string
	// Parameter counts from 1. It is 0 for a constant.
	Parameter int
	Constant  string
	IsNumber  bool
}

// nameValues takes the values out of a statement, so that it reads the same whether or not a driver has filled them in.
func nameValues(p phrase) (_ string, values []Value) {
	var text strings.Builder
	columns, uses, named := insertedColumns(p), map[string]int{}, map[int]string{}
	for i, t := range p {
		if t.spaced && i > 0 {
			text.WriteByte(' ')
		}
		if !t.isValue() {
			text.WriteString(t.raw)
			continue
		}
		v := Value{Constant: t.value, IsNumber: t.kind == number}
		if t.kind == parameter {
			v = Value{}
			v.Parameter, _ = strconv.Atoi(t.value) // the server refuses one that is out of range
		}
		if v.Name = named[v.Parameter]; v.Name == "" || v.Parameter == 0 {
			if v.Name = columns[i]; v.Name == "" {
				v.Name = comparedColumn(p, i)
			}
			if uses[v.Name]++; v.Name == "" {
				v.Name = "v" + strconv.Itoa(len(values)+1)
			} else if uses[v.Name] > 1 {
				v.Name += "_" + strconv.Itoa(uses[v.Name])
			}
			values, named[v.Parameter] = append(values, v), v.Name
		}
		text.WriteString(":" + v.Name)
	}
	return text.String(), values
}

// insertedColumns gives the column of each token in the rows of "(a, b) VALUES (1, 2), (3, 4)", by its place.
func insertedColumns(p phrase) map[int]string {
	at := slices.IndexFunc(p, func(t token) bool { return t.is("values") })
	if !p.at(at - 1).is(")") {
		return nil
	}
	opening := at - 2
	for opening > 0 && p[opening].depth > p[at].depth {
		opening--
	}
	list, _ := p.inside(opening)
	names, columns := list.split(","), map[int]string{}
	for more := true; more; more = p.at(at).is(",") {
		row, next := p.inside(at + 1)
		place := at + 2
		for k, cell := range row.split(",") {
			for i := range cell {
				if k < len(names) {
					columns[place+i] = names[k].at(0).value
				}
			}
			place += len(cell) + 1
		}
		at = next
	}
	return columns
}

// comparedColumn finds the name in "name = value" and in "name + value".
func comparedColumn(p phrase, i int) string {
	before := i - 1
	for before >= 0 && p[before].kind == symbol && strings.Contains("=<>!+-|", p[before].value) {
		before--
	}
	if t := p.at(before); before < i-1 && t.isName() {
		return t.value
	}
	return ""
}
