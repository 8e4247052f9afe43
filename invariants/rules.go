package invariants

import "github.com/mishap-dev/mishap/tape/event"

func (b *books) canonical(r *event.Request) string { return r.Method + r.URL + string(r.Body) }

func (b *books) undoes(undo, write *event.Request) bool { return true }
