package proxy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestWhatARepeatedWriteDoes(t *testing.T) {
	type write struct {
		name, values string
		change       Change
	}
	insert, remove := write{"INSERT t", `{"id":1}`, Changed}, write{"DELETE t", `{"id":1}`, Changed}
	set := func(values string) write { return write{"UPDATE t", values, Changed} }
	for _, c := range []struct {
		writes []write
		want   string
	}{
		{[]write{insert, insert}, "[applied applied]"},
		{[]write{insert, {insert.name, insert.values, Unchanged}}, "[applied deduplicated]"},
		{[]write{{insert.name, insert.values, Unchanged}, insert}, "[ applied]"},
		{[]write{insert, remove, insert, insert}, "[applied applied deduplicated applied]"},
		{[]write{remove, remove}, "[applied applied]"},
		{[]write{remove, {remove.name, remove.values, Unchanged}}, "[applied deduplicated]"},
		{[]write{remove, insert, remove, insert}, "[applied applied deduplicated deduplicated]"},
		{[]write{insert, {"TRUNCATE t", "{}", Changed}}, "[applied undone]"},
		{[]write{set(`{"balance":150}`), set(`{"balance":200}`)}, "[applied applied]"},
		{[]write{set(`{"n":1,"version":2,"at":1800000000}`), set(`{"n":1,"version":3,"at":1800000009}`)}, "[applied deduplicated]"},
	} {
		p := New(Options{Rules: tape.Rules{
			Effects: []string{"t"}, Tools: []tape.Tool{{Name: "TRUNCATE t", Undoes: "INSERT t"}},
		}})
		var effects []event.Effect
		p.Log.Observe(func(e *event.Event) {
			if e.Outcome != nil {
				effects = append(effects, e.Outcome.Effect)
			}
		})
		link := p.Connect(1, "main", nil)
		for _, w := range c.writes {
			class := event.Idempotent
			if strings.HasPrefix(w.name, "INSERT") {
				class = event.Write
			}
			link.Write(&event.Request{
				Wire: "sql", Name: w.name, Step: w.name, Class: class, Table: "t", Removes: w == remove, Body: []byte(w.values),
			}).Land(w.change)
		}
		if got := fmt.Sprint(effects); got != c.want {
			t.Errorf("%v: got %s, want %s", c.writes, got, c.want)
		}
	}
}
