package redact

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/tape/event"
)

// A category is a sort of hidden value, as a summary words it.
type category string

const (
	variableValue category = "value of a variable"
	headerSecret  category = "credential in a header"
	textSecret    category = "credential in a body or query"
	urlSecret     category = "secret in a URL's path"
	patternMatch  category = "match of a redact pattern"
	cardNumber    category = "card number"
	cardCode      category = "card security code"
	bankNumber    category = "bank account number"
	nationalID    category = "national id number"
)

// A source is where a value was first seen: one of these, or the name of a variable.
type source string

const (
	fromAgent   source = ""
	fromService source = "a reply"
	fromCommand source = "the command"
)

func (s source) isVariable() bool { return s != fromAgent && s != fromService && s != fromCommand }

// An alias is what stands for one value.
type alias struct {
	text     string
	category category
	source   source
	used     atomic.Bool
}

// aliases gives each value a placeholder or a decoy by counting: the third
// token from a service gets the same one, whatever its value.
type aliases struct {
	mu      sync.RWMutex
	byValue map[string]*alias
	// forgettable lists the values that may be forgotten, oldest first.
	forgettable []string
	serials     map[string]int
	// counts holds how many values of each category have been hidden.
	counts map[category]int
	// innocent numbers have been seen under a name such as order_id.
	innocent map[string]bool
}

func newAliases() *aliases {
	return &aliases{
		byValue: map[string]*alias{}, serials: map[string]int{}, counts: map[category]int{},
		innocent: map[string]bool{},
	}
}

func (a *aliases) get(value string) *alias {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.byValue[value]
}

// add gives a value an alias, unless it has one. Spell is called with the table locked.
func (a *aliases) add(value string, c category, from source, spell func() string) *alias {
	a.mu.Lock()
	defer a.mu.Unlock()
	if existing := a.byValue[value]; existing != nil {
		return existing
	}
	value = strings.Clone(value)
	if from == fromAgent || from == fromService {
		if len(a.forgettable) == 2*maxLearned {
			for _, old := range a.forgettable[:maxLearned] {
				delete(a.byValue, old)
			}
			a.forgettable = slices.Delete(a.forgettable, 0, maxLearned)
		}
		a.forgettable = append(a.forgettable, value)
	}
	added := &alias{text: spell(), category: c, source: from}
	a.byValue[value] = added
	return added
}

// use notes that an alias has taken its value's place, and returns its text.
func (a *aliases) use(used *alias) string {
	if !used.used.Load() && used.used.CompareAndSwap(false, true) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !used.source.isVariable() { // those are listed by name
			a.counts[used.category]++
		}
	}
	return used.text
}

// forgetUse must not be called during a run.
func (a *aliases) forgetUse() {
	for _, each := range a.byValue {
		each.used.Store(false)
	}
	clear(a.counts)
}

// aliasOf returns a value's alias, or nil if the value stays as it is. Spell
// makes the alias with a given serial number in a series.
func (r *Redactor) aliasOf(value string, c category, series string, spell func(serial int) string) *alias {
	if r.recording.shows(value) {
		return nil
	}
	if known := r.aliases.get(value); known != nil {
		return known
	}
	return r.aliases.add(value, c, r.source, func() string {
		if hashed := version1Placeholder(value); r.recording.has(hashed) {
			return hashed
		}
		for {
			r.aliases.serials[series]++
			// The agent's own values are meant to get the aliases that they had when recorded.
			if text := spell(r.aliases.serials[series]); r.source != fromService || !r.recording.has(text) ||
				r.aliases.serials[series] > len(r.recording.aliases) {
				return text
			}
		}
	})
}

// placeholderOf is aliasOf for any value that is not a number.
func (r *Redactor) placeholderOf(value string, c category) *alias {
	if event.IsPlaceholder(value) {
		return nil
	}
	prefix, series := heldPrefix, fmt.Sprintf("%s from %s", c, r.source)
	if r.source == fromService {
		prefix = event.PlaceholderPrefix + "f"
	}
	return r.aliasOf(value, c, series, func(serial int) string {
		return newPlaceholder(prefix, fmt.Sprint(series, serial))
	})
}

// hide returns what stands for a value, which is the value itself if it stays.
func (r *Redactor) hide(value string, c category) string {
	if known := r.aliases.get(value); known != nil && !r.recording.shows(value) {
		return r.aliases.use(known)
	}
	if a := r.placeholderOf(value, c); a != nil {
		return r.aliases.use(a)
	}
	if event.IsPlaceholder(value) {
		r.sight(value)
	}
	return value
}

// replace hides a value that stands, perhaps escaped, between start and end.
func (r *Redactor) replace(start, end int, value string, c category) edit {
	if with := r.hide(value, c); with != value || event.IsPlaceholder(value) {
		return edit{start, end, with}
	}
	return edit{}
}

// learn looks out for a value from now on, wherever it stands.
func (r *Redactor) learn(value string, c category) {
	if !isSearchable(value) || r.known.has(value) {
		return
	}
	if a := r.placeholderOf(value, c); a != nil {
		r.aliases.use(a)
		r.known.learn(value, a.text, a)
	}
}
