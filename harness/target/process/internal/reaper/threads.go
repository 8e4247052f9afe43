package reaper

import "slices"

// A Rest is what a process's threads are doing.
type Rest int

// The kinds of rest. Of two at once, the greater counts.
const (
	Dormant Rest = iota // each sleeps until another thread wakes it
	Waiting             // one may wake by itself, or nothing is known of it
	Running
)

// Leads reports whether the process is above one of these, among all of a command's.
func (p Process) Leads(all []Process, isBelow func(id int) bool) bool {
	return slices.ContainsFunc(all, func(child Process) bool {
		return child.parent == p.ID && (isBelow(child.ID) || child.Leads(all, isBelow))
	})
}
