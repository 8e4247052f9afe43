package redact

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

const (
	// minSecret is the shortest value that is looked for everywhere, unless it is declared.
	minSecret = 8
	// maxLearned bounds memory where every call has a new token. The older half is forgotten.
	maxLearned = 8192

	// Any minSecret bytes hold one of the grams that are sampled at this stride.
	gramSize = 4
	stride   = minSecret - gramSize + 1
)

// knownSecrets finds given values in text, in a time that does not depend on how many there are.
type knownSecrets struct {
	mu       sync.RWMutex
	values   map[string]bool
	declared []knownValue
	learned  []knownValue
	filter   [1 << 10]uint64
	needles  map[uint32][]needle
	short    []knownValue
	// version counts the values ever added.
	version atomic.Int64
	// escapable means that some value would look different in JSON or in a URL.
	escapable atomic.Bool
}

// A knownValue is replaced with its alias, in the layout that the value has.
type knownValue struct {
	value, with string
	alias       *alias
}

// A needle is one spelling of a secret, filed under the gram at an offset.
type needle struct {
	text   string
	offset int
	*knownValue
}

func gramAt(s string, i int) uint32 { return binary.LittleEndian.Uint32([]byte(s[i : i+gramSize])) }

func filterBit(gram uint32) (word uint32, bit uint64) {
	hash := gram * 0x9E3779B1 >> 16
	return hash >> 6, 1 << (hash & 63)
}

// declare adds a value for good.
func (k *knownSecrets) declare(value string, a *alias) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.declared = append(k.declared, knownValue{value, a.text, a})
	k.index(knownValue{value, a.text, a})
}

// isSearchable reports whether a value can be looked for everywhere without hitting ordinary text.
func isSearchable(value string) bool {
	return len(value) >= minSecret && len(value) <= 8<<10 && !strings.Contains(value, event.PlaceholderPrefix) &&
		!isStandard(value)
}

func (k *knownSecrets) has(value string) bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.values[value]
}

// learn adds a value that was seen in a credential's place.
func (k *knownSecrets) learn(value, with string, a *alias) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.learned) == maxLearned {
		k.learned = slices.Delete(k.learned, 0, maxLearned/2)
		k.values, k.needles, k.short, k.filter = nil, nil, nil, [len(k.filter)]uint64{}
		for _, kept := range slices.Concat(k.declared, k.learned) {
			k.index(kept)
		}
	}
	known := knownValue{strings.Clone(value), with, a}
	k.learned = append(k.learned, known)
	k.index(known)
}

func (k *knownSecrets) index(known knownValue) {
	value := known.value
	if k.values == nil {
		k.values, k.needles = make(map[string]bool), make(map[uint32][]needle)
	}
	if k.values[value] {
		return
	}
	k.values[value] = true
	defer k.version.Add(1)
	if scan.Span(value, func(c byte) bool { return scan.IsWord(c) || c == '.' }) < len(value) {
		k.escapable.Store(true)
	}
	if len(value) < minSecret {
		k.short = append(k.short, known)
		return
	}
	for _, text := range spellings(value) {
		// Keys of one kind begin alike, so their ends tell them apart.
		for offset := len(text) - minSecret; offset <= len(text)-gramSize; offset++ {
			gram := gramAt(text, offset)
			word, bit := filterBit(gram)
			k.filter[word] |= bit
			k.needles[gram] = append(k.needles[gram], needle{text, offset, &known})
		}
	}
}

// spellings lists a value as it is, as a form has it, and as it shows in base64 at each alignment.
func spellings(value string) []string {
	all := []string{value, strings.ReplaceAll(value, " ", "+")}
	for shift := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, shift, shift+len(value)), value...))
			// The characters at either end also depend on the neighbouring bytes.
			all = append(all, encoded[(shift*8+5)/6:(shift+len(value))*8/6])
		}
	}
	return slices.Compact(all)
}

func (k *knownSecrets) find(edits []edit, text string, table *aliases) []edit {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := 0; i+gramSize <= len(text) && len(k.needles) > 0; i += stride {
		gram := gramAt(text, i)
		if word, bit := filterBit(gram); k.filter[word]&bit == 0 {
			continue
		}
		for _, n := range k.needles[gram] {
			if start := i - n.offset; start >= 0 && strings.HasPrefix(text[start:], n.text) {
				table.use(n.alias)
				edits = append(edits, edit{start, start + len(n.text), n.with})
			}
		}
	}
	for _, known := range k.short {
		value, plain := known.value, withoutPlaceholders(text)
		for at := 0; strings.Contains(plain[at:], value); at += len(value) {
			at += strings.Index(plain[at:], value)
			edits = append(edits, edit{at, at + len(value), table.use(known.alias)})
		}
	}
	return edits
}
