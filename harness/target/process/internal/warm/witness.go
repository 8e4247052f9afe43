package warm

import (
	"maps"
	"net"
	"os"
	"slices"
	"sync"
)

// A Witness follows the imports of the Python processes of one cold start.
type Witness struct {
	mu       sync.Mutex
	accounts map[int]*account // by process
	all      []*account
}

// An account is what one Python process has imported.
type account struct {
	launch
	unfit error // why no fork can take the place of the process
	steps []step
	// current gathers what the supervisor sees while an import is under way.
	current *step
	// settings has the latest value of each variable that the agent has set. An unsteady one has had another.
	settings settings
	unsteady map[string]bool
}

// Serve answers a connection to the socket. Launched picks the processes to follow.
func (w *Witness) Serve(conn net.Conn, launched func(pid int) bool) {
	defer func() { _ = conn.Close() }()
	l := newLine(conn)
	var m message
	if l.receive(&m) != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch a := w.accounts[m.PID]; {
	case m.Sets != nil && a != nil:
		if old, wasSet := a.settings[m.Sets.Name]; wasSet && !sameValue(old, m.Sets.Value) {
			a.unsteady[m.Sets.Name] = true
		}
		a.settings[m.Sets.Name] = m.Sets.Value
	case m.Begins && a != nil:
		a.current = &step{}
	case m.Step != nil && a != nil && a.current != nil:
		for _, path := range a.current.borrowed {
			if _, err := os.Lstat(path); err == nil {
				a.current.touched = "a temporary file"
			}
		}
		m.Step.looked, m.Step.touched = a.current.looked, a.current.touched
		m.Step.created, m.Step.settings = a.current.created, maps.Clone(a.settings)
		a.steps, a.current = append(a.steps, *m.Step), nil
	case m == message{hello: m.hello} && launched(m.PID):
		a = &account{settings: settings{}, unsteady: map[string]bool{}}
		a.launch, a.unfit = readLaunch(m.hello)
		if w.accounts == nil {
			w.accounts = map[int]*account{}
		}
		w.accounts[m.PID], w.all = a, append(w.all, a)
		_ = l.assign(roleWitness) // if it has died, it imports nothing
	}
}

// Looked is told of each path that the start looks at.
func (w *Witness) Looked(path string) {
	w.whileImporting(func(s *step) { s.looked = append(s.looked, path) })
}

// Created is told of each file and folder that the start makes. The template shows whether an import may.
func (w *Witness) Created(path string) {
	w.whileImporting(func(s *step) { s.created = append(s.created, path) })
}

// Touched is told of each file that the start changes, and each address that it dials.
func (w *Witness) Touched(target string) {
	w.whileImporting(func(s *step) {
		if s.touched == "" && !slices.Contains(s.created, target) {
			s.touched = target
		}
	})
}

// Borrowed is told of each temporary file that the start makes. An import must remove its own.
func (w *Witness) Borrowed(path string) {
	w.whileImporting(func(s *step) { s.borrowed = append(s.borrowed, path) })
}

func (w *Witness) whileImporting(note func(*step)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range w.all {
		if a.current != nil {
			note(a.current)
		}
	}
}
