package changes

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A side is one table as it is before a commit, or after.
type side struct {
	*reader
	*table
	pages []int
	// rows are those on the pages that differ.
	rows []stored
}

// Rows returns those that a SQLite commit changes, given the pages that differ. Of the others it reads only
// the trees' inner ones, about one in 400. What cannot be read is one uncounted record.
func Rows(beforeFile, afterFile Image, pages []uint32) (records []Record) {
	before, after := newReader(beforeFile), newReader(afterFile)
	if len(pages)*after.pageSize > maxRead {
		return []Record{unreadable("more than 64 MB in one commit")}
	}
	changed := map[int]bool{}
	for _, n := range pages {
		changed[int(n)] = true
	}
	tables := pairTables(before, after)
	for _, t := range tables {
		t[0].readApartFrom(t[1], changed)
		t[1].readApartFrom(t[0], changed)
	}
	if suspects := overwritten(before, after, changed); len(suspects) > 0 {
		for _, t := range tables {
			readOwners(t[0], t[1], suspects, changed)
		}
	}
	for _, t := range tables {
		records = append(records, limited(differences(t[0], t[1]))...)
	}
	if before.broken || after.broken {
		return []Record{unreadable("pages that are encrypted or malformed")}
	}
	return records
}

// pairTables gives a table that one version lacks an empty side there.
func pairTables(before, after *reader) (pairs [][2]*side) {
	byName := map[string][2]*side{}
	for i, r := range []*reader{before, after} {
		for _, t := range r.tables() {
			pair, known := byName[t.name]
			if !known {
				pair = [2]*side{{reader: before, table: t}, {reader: after, table: t}}
				byName[t.name], pairs = pair, append(pairs, pair)
			}
			pair[i].table = t
			r.walk(t.root, func(page int) { pair[i].pages = append(pair[i].pages, page) })
			slices.Sort(pair[i].pages)
		}
	}
	return pairs
}

// readApartFrom reads the rows on each page that has changed, or that the other side lacks.
func (s *side) readApartFrom(other *side, changed map[int]bool) {
	theirs := other.pages
	for _, page := range s.pages {
		for len(theirs) > 0 && theirs[0] < page {
			theirs = theirs[1:]
		}
		if len(theirs) == 0 || theirs[0] != page || changed[page] {
			s.rows = append(s.rows, s.reader.rows(s.node(page))...)
		}
	}
}

// overwritten lists the changed pages that look like overflow pages, and belong to no row that has been read.
// SQLite leaves a row's own page alone if the row keeps its size and changes only further on.
func overwritten(before, after *reader, changed map[int]bool) (pages []int) {
	wasFree, isFree := before.freeList(), after.freeList()
	for n := range changed {
		if before.overflow[n] || after.overflow[n] || wasFree[n] || isFree[n] {
			continue
		}
		old, page := before.page(n), after.page(n)
		if old != nil && page != nil && page[0] == 0 && u32(old) == u32(page) && !bytes.Equal(old, page) {
			pages = append(pages, n)
		}
	}
	return pages
}

// readOwners goes through a table for the rows that go on in some overflow pages.
func readOwners(before, after *side, suspects []int, changed map[int]bool) {
	unowned := func() int {
		return len(slices.DeleteFunc(slices.Clone(suspects), func(n int) bool { return after.overflow[n] }))
	}
	for _, page := range after.pages {
		left := unowned()
		if _, wasThere := slices.BinarySearch(before.pages, page); left == 0 || !wasThere || changed[page] {
			continue
		}
		if rows := after.reader.rows(after.node(page)); unowned() < left {
			before.rows, after.rows = append(before.rows, before.reader.rows(before.node(page))...), append(after.rows, rows...)
		}
	}
}

type row struct {
	rowid  int64
	fields []field
}

// only decodes the rows that the other side does not have just so.
func (s *side) only(other *side) (rows []*row) {
	type whole struct {
		rowid   int64
		payload string
	}
	theirs := map[whole]bool{}
	for _, r := range other.rows {
		theirs[whole{r.rowid, string(r.payload)}] = true
	}
	for _, r := range s.rows {
		if !theirs[whole{r.rowid, string(r.payload)}] {
			rows = append(rows, &row{r.rowid, s.fields(r.rowid, s.values(r.payload))})
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(a.rowid, b.rowid) })
	return rows
}

// pairUp takes out the rows that have the same identity on both sides. An empty identity is none.
func pairUp(gone, come *[]*row, identity func(*row) string, found func(old, now *row)) {
	waiting, taken := map[string][]*row{}, map[*row]bool{}
	for _, r := range *gone {
		waiting[identity(r)] = append(waiting[identity(r)], r)
	}
	for _, r := range *come {
		if id := identity(r); id != "" && len(waiting[id]) > 0 {
			found(waiting[id][0], r)
			taken[waiting[id][0]], taken[r], waiting[id] = true, true, waiting[id][1:]
		}
	}
	isTaken := func(r *row) bool { return taken[r] }
	*gone, *come = slices.DeleteFunc(*gone, isTaken), slices.DeleteFunc(*come, isTaken)
}

// in returns the row's values in some columns, or nothing if one of them is NULL.
func (r *row) in(columns []string) (fields []field) {
	for _, name := range columns {
		if fields = append(fields, field{name, valueOf(r.fields, name)}); fields[len(fields)-1].value == nil {
			return nil
		}
	}
	return fields
}

func textOf(fields []field) string { return string(Record{fields: fields}.Contents()) }

func differences(before, after *side) (records []Record) {
	gone, come := before.only(after), after.only(before)
	update := func(old, now *row) {
		if e := editOf(old.fields, now.fields); e.matters {
			records = append(records, after.updated(old, now, e))
		}
	}
	// A row gets a new rowid in a VACUUM, and from INSERT OR REPLACE.
	pairUp(&gone, &come, func(r *row) string { return textOf(r.fields) }, func(_, _ *row) {})
	for _, key := range after.keys {
		pairUp(&gone, &come, func(r *row) string { return textOf(r.in(key)) }, func(old, now *row) {
			update(after.withoutCounter(old), after.withoutCounter(now))
		})
	}
	if !after.withoutRowid {
		pairUp(&gone, &come, func(r *row) string { return fmt.Sprint(r.rowid) }, update)
	}
	for _, r := range gone {
		records = append(records, Record{Verb: "DELETE", Table: before.name, Repeatable: true, fields: r.fields})
	}
	next := before.lastRowid() + 1
	for _, r := range come {
		if isCounted := after.counts || r.rowid == next; isCounted && len(r.fields) > 1 {
			r, next = after.withoutCounter(r), next+1 // a repeat would differ in it
		}
		records = append(records, Record{Verb: "INSERT", Table: after.name, fields: r.fields})
	}
	return records
}

func (s *side) withoutCounter(r *row) *row {
	return &row{r.rowid, slices.DeleteFunc(slices.Clone(r.fields), func(f field) bool { return f.name == s.rowid })}
}

func (s *side) lastRowid() int64 {
	if len(s.pages) == 0 {
		return 0
	}
	leaf, _ := s.rightmost(s.root)
	if leaf.cells() == 0 || !leaf.byRowid {
		return 0
	}
	_, rest := varint(leaf.cell(leaf.cells() - 1))
	rowid, _ := varint(rest)
	return rowid
}

// updated gives a number as what was added to it, which is the same in a repeat, and whatever the row began with.
func (t *table) updated(old, now *row, e edit) Record {
	where := slices.Concat(now.in([]string{t.rowid}), labels(old.fields, now.fields, false))
	if len(t.keys) > 0 && same(textOf(old.in(t.keys[0])), textOf(now.in(t.keys[0]))) {
		where = now.in(t.keys[0])
	}
	list := func(format string, fields []field) (terms []string) {
		for _, f := range fields {
			terms = append(terms, fmt.Sprintf(format, f.name))
		}
		return terms
	}
	sql := "UPDATE " + t.name + " SET " + strings.Join(append(list("%s = %[1]s + ?", e.added), list("%s = ?", e.set)...), ", ")
	if len(where) > 0 {
		sql += " WHERE " + strings.Join(list("%s = ?", where), " AND ")
	}
	return Record{
		Verb: "UPDATE", Table: t.name, Repeatable: len(e.added) == 0, sql: sql, fields: slices.Concat(e.added, e.set, where),
		adds: len(e.added) > 0, row: now.fields, was: old.fields,
	}
}
