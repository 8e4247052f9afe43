package warm

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A setting is the agent's giving a variable a value, as from .env. With no value, it removes the variable.
type setting struct {
	Name  string
	Value *string
}

// settings holds the values that an agent has given variables. They stay in memory, since they may be secrets.
type settings map[string]*string

func sameValue(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// A premise holds the settings that a template's imports have read. The agent of each fork must make the same.
type premise struct {
	mu       sync.Mutex
	expected settings
	made     map[string]bool
	broken   string // a name
}

func (p *premise) note(s setting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.made[s.Name] = true; !sameValue(s.Value, p.expected[s.Name]) {
		p.broken = s.Name
	}
}

// check says, once the fork has ended, why it may have differed from a cold start.
func (p *premise) check() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.expected)) {
		if name == p.broken || !p.made[name] {
			return fmt.Errorf("an import reads %s, which the agent does not set alike in each start", name)
		}
	}
	return nil
}
