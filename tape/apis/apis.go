// Package apis holds facts about well-known APIs: where each takes an idempotency
// key, what it does with one, and which of its operations only read.
package apis

import (
	"cmp"
	_ "embed"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// An API is one entry of apis.yaml. One that names no place for a key ignores keys.
type API struct {
	Name    string `yaml:"name"`
	Summary string `yaml:"summary"`

	// A request is to this API if it goes to one of Hosts, or has one of Signs: a header,
	// with a part of its value after any colon. Its path must also hold one of Paths, if there are any.
	Hosts    []string `yaml:"hosts"`
	NotHosts []string `yaml:"not_hosts"`
	Signs    []string `yaml:"signs"`
	Paths    []string `yaml:"paths"`

	// KeyHeaders and KeyFields are where it takes a key. A field is in the query or the body.
	KeyHeaders []string `yaml:"key_headers"`
	KeyFields  []string `yaml:"key_fields"`
	// AnyKey means that it is trusted with whatever else is named like a key.
	AnyKey bool `yaml:"any_key"`
	// SpansEndpoints means that a key in a header is spent for all endpoints, once one has had it.
	SpansEndpoints bool `yaml:"spans_endpoints"`
	// SavesErrors means that a 500 is replayed under its key, as a success is.
	SavesErrors bool `yaml:"saves_errors"`
	// Replayed is the header that marks a replay.
	Replayed string `yaml:"replayed"`

	// Mismatch answers a known key on another request. Without it, the first answer is replayed.
	Mismatch *Answer `yaml:"mismatch"`
	// InFlight answers a key whose first request has not finished. Without it, the two have one effect.
	InFlight *Answer `yaml:"in_flight"`
	// Failure is its own form of a 500.
	Failure *Answer `yaml:"failure"`

	// DeletesAgain means that deleting what is gone succeeds, and is no 404.
	DeletesAgain bool `yaml:"deletes_again"`
	// Reads are patterns for the operations, or last segments of paths, that change nothing.
	Reads []string `yaml:"reads"`
	// WritesOverGET means that its other operations write even when they are sent as a GET.
	WritesOverGET bool `yaml:"writes_over_get"`

	Sources []string `yaml:"sources"`
}

// An Answer is a reply that an API gives. In its body, $operation stands for the request's.
type Answer struct {
	Status int               `yaml:"status"`
	Header map[string]string `yaml:"header"`
	Body   string            `yaml:"body"`
}

//go:embed apis.yaml
var file string

var all = sync.OnceValue(func() (list []*API) {
	decoder := yaml.NewDecoder(strings.NewReader(file))
	decoder.KnownFields(true)
	if err := decoder.Decode(&list); err != nil {
		panic("apis.yaml: " + err.Error())
	}
	return list
})

// All lists the APIs. The caller must not change them.
func All() []*API { return all() }

// Default is what an API with no entry is taken to do.
func Default() *API { return all()[0] }

// Named returns the API with this name, or else the default.
func Named(name string) *API {
	if i := slices.IndexFunc(all(), func(a *API) bool { return name == "" || a.Name == name }); i >= 0 {
		return all()[i]
	}
	return Default()
}

// Find returns the API that a request goes to, or nil if it is not a known one.
func Find(host, path string, header http.Header) *API {
	host, _, _ = strings.Cut(strings.ToLower(host), ":")
	signed := hasAnySign(header)
	// Nearly every request is turned away here.
	if !signed && !slices.ContainsFunc(index().domains, func(d string) bool { return strings.HasSuffix(host, d) }) {
		return nil
	}
	inPath := func(part string) bool { return strings.Contains(path, part) }
	for _, api := range all() {
		if (matchesAny(api.Hosts, host) || signed && api.signs(header)) && !matchesAny(api.NotHosts, host) &&
			(api.Paths == nil || slices.ContainsFunc(api.Paths, inPath)) {
			return api
		}
	}
	return nil
}

// A sieve holds what any entry needs of a request: the end of its host, or a header.
type sieve struct{ domains, headers []string }

var index = sync.OnceValue(func() (s sieve) {
	for _, api := range all() {
		for _, host := range api.Hosts {
			s.domains = append(s.domains, host[strings.LastIndexByte(host, '*')+1:])
		}
		for _, sign := range api.Signs {
			name, _, _ := strings.Cut(sign, ":")
			s.headers = append(s.headers, http.CanonicalHeaderKey(name))
		}
	}
	slices.Sort(s.headers)
	s.headers = slices.Compact(s.headers)
	return s
})

func hasAnySign(header http.Header) bool {
	return slices.ContainsFunc(index().headers, func(name string) bool { return header[name] != nil })
}

func (a *API) signs(header http.Header) bool {
	return slices.ContainsFunc(a.Signs, func(sign string) bool {
		name, part, _ := strings.Cut(sign, ": ")
		value := header.Get(name)
		return value != "" && strings.Contains(value, part)
	})
}

// IsRead reports whether an operation is known to change nothing.
func (a *API) IsRead(operation string) bool { return matchesAny(a.Reads, operation) }

// KeyPlace says in words where the API takes a key, or is empty if it takes none.
func (a *API) KeyPlace() string {
	first := func(kind string, names []string) string {
		if len(names) == 0 {
			return ""
		}
		return kind + names[0]
	}
	return cmp.Or(first("the header ", a.KeyHeaders), first("the field ", a.KeyFields))
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a test checks the patterns
		return matched
	})
}
