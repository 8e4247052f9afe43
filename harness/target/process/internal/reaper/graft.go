package reaper

import (
	"encoding/json"
	"slices"
	"sync"
	"syscall"
)

// A Graft is a tree of processes that belongs to a command, though it hangs under
// another reaper. It does the work of one of the command's own, which waits for it.
type Graft struct {
	// Keeper is the subreaper at its root, which is no part of it.
	Keeper int
	// Stub is the process that waits.
	Stub int
}

// Kill kills what the tree holds at this moment.
func (g Graft) Kill() {
	for _, p := range descendants(g.Keeper, 0) {
		_ = syscall.Kill(p.ID, syscall.SIGKILL) // it may have just ended
	}
}

// Graft has a tree listed, signalled and killed with the command, which must have started.
// Its keeper must live as long as the command, so that no other process gets that id.
func (r *Reaper) Graft(g Graft) {
	r.grafts.add(g)
	_ = json.NewEncoder(r.socket).Encode(request{Graft: &g}) // it fails only once the command is gone
}

// Launched reports whether a process is the command's, with nothing but launchers above it.
func (r *Reaper) Launched(id int) bool {
	reaper := r.process.Process.Pid
	all := descendants(reaper, 0)
	return slices.ContainsFunc(all, func(top Process) bool {
		return top.parent == reaper &&
			slices.ContainsFunc(behindLaunchers(all, top.ID), func(p Process) bool { return p.ID == id })
	})
}

// grafts are those of one command.
type grafts struct {
	mu  sync.Mutex
	all []Graft
}

func (g *grafts) add(graft Graft) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.all = append(g.all, graft)
}

func (g *grafts) list() []Graft {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.all
}

func (g *grafts) processes() (found []Process) {
	for _, graft := range g.list() {
		found = append(found, descendants(graft.Keeper, 0)...)
	}
	return found
}

// inPlaceOfStubs turns the command's own processes into those that do its work.
func (g *grafts) inPlaceOfStubs(own []Process) []Process {
	for _, graft := range g.list() {
		tree := descendants(graft.Keeper, 0)
		if at := slices.IndexFunc(own, func(p Process) bool { return p.ID == graft.Stub }); at >= 0 {
			for i := range tree {
				if tree[i].parent == graft.Keeper {
					tree[i].parent = own[at].parent // so that a launcher is seen to wait for it
				}
			}
			own = slices.Delete(own, at, at+1)
		}
		own = append(own, tree...)
	}
	return own
}
