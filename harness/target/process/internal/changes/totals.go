package changes

import (
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/match"
)

// Totals remembers what a run's rows have held, to know an agent that keeps a total in memory. After a restart it counts from the
// beginning again, and writes the same totals once more. One that adds to the stored total never goes back. The zero value is ready.
type Totals struct {
	reached map[place]milestone
	rewound map[rewinder]bool
}

// A place is a state of one row, and a rewinder a start that has taken a total of that table back.
type (
	place    struct{ table, row string }
	rewinder struct {
		table string
		start int
	}
)

type milestone struct {
	Record
	start int
}

// Retrace returns the record with which an earlier start brought a row to the same total, if this start
// is going over that ground again. It is then marked as no repeat. Any other record comes back as it is.
func (t *Totals) Retrace(file string, start int, r Record) Record {
	if t.reached == nil {
		t.reached, t.rewound = map[place]milestone{}, map[rewinder]bool{}
	}
	row := r.row
	if row == nil {
		row = r.fields
	}
	at := place{file + ":" + r.Table + r.part, stateOf(row)}
	earlier, known := t.reached[at]
	if !known && r.Verb != "DELETE" && r.Verb != "APPEND" {
		t.reached[at] = milestone{r, start}
	}
	if !known || !r.adds || earlier.start == start {
		return r
	}
	who := rewinder{at.table, start}
	if t.rewound[who] = t.rewound[who] || stateOf(earlier.was) != stateOf(r.was); !t.rewound[who] {
		return r
	}
	earlier.sole = true
	return earlier.Record
}

// stateOf leaves out times, and the number that SQLite gives to a new row.
func stateOf(row []field) string {
	return textOf(slices.DeleteFunc(slices.Clone(row), func(f field) bool {
		_, isInteger := f.value.(int64)
		return isInteger && strings.HasSuffix(strings.ToLower(f.name), "id") ||
			match.IsUpkeep(match.Value{Field: f.name, Text: string(bytesOf(f.value))})
	}))
}
