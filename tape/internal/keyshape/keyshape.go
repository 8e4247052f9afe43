// Package keyshape recognises keys by the rules of gitleaks. It has only those
// rules that begin with an issuer's prefix, and compiles one when its prefix
// turns up, so that they cost nothing at start-up and little for each word.
package keyshape

//go:generate go run generate.go v8.30.1

import (
	_ "embed"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

//go:embed rules.tsv
var table string

type rule struct {
	prefix string
	// entropy is what a key has more of, in bits for each byte, than an example such as ghp_xxxx.
	entropy float64
	pattern func() *regexp.Regexp
}

type index struct {
	begins [256][256 / 64]uint64 // the first two bytes of every prefix
	rules  map[string][]rule     // by the first three
}

var load = sync.OnceValue(func() *index {
	x := &index{rules: map[string][]rule{}}
	for line := range strings.Lines(table) {
		fields := strings.Split(strings.TrimSpace(line), "\t") // id, prefixes, entropy, pattern
		if line[0] == '#' || len(fields) != 4 {
			continue
		}
		entropy, _ := strconv.ParseFloat(fields[2], 64) // the generator wrote it
		pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + fields[3] + `)`) })
		for prefix := range strings.FieldsSeq(fields[1]) {
			x.begins[prefix[0]][prefix[1]/64] |= 1 << (prefix[1] % 64)
			x.rules[prefix[:3]] = append(x.rules[prefix[:3]], rule{prefix, entropy, pattern})
		}
	}
	return x
})

const shortest, longest = 16, 2048

// Length measures the key that a text begins with. It is 0 if there is none.
func Length(text string) (length int) {
	x := load()
	if len(text) < shortest || x.begins[text[0]][text[1]/64]&(1<<(text[1]%64)) == 0 {
		return 0
	}
	for _, r := range x.rules[text[:3]] {
		if !strings.HasPrefix(text, r.prefix) {
			continue
		}
		key := r.pattern().FindString(text[:min(len(text), longest)])
		if len(key) >= shortest && !goesOn(text[len(key):]) && entropyOf(key) > r.entropy {
			length = max(length, len(key))
		}
	}
	return length
}

// goesOn reports whether a match is only the start of a longer word.
func goesOn(rest string) bool {
	return rest != "" && scan.IsAlnum(rest[0])
}

func entropyOf(key string) (bits float64) {
	var counts [256]float64
	for i := range len(key) {
		counts[key[i]]++
	}
	for _, count := range counts {
		if share := count / float64(len(key)); share > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
