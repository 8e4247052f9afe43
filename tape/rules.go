package tape

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// Rules are what a target declares about itself. The zero value is fair to an
// agent that declared nothing.
type Rules struct {
	Limits  Limits   `json:"limits,omitzero"`
	Tools   []Tool   `json:"tools,omitzero"`
	Success Success  `json:"success,omitzero"`
	Secrets []Secret `json:"secrets,omitzero"`
	// Effects and Bookkeeping correct the guess at what the writes to some tables and files are. * is any part of a name.
	// Bookkeeping may also name writes over HTTP: "PUT /sessions/*".
	Effects     []string `json:"effects,omitzero"`
	Bookkeeping []string `json:"bookkeeping,omitzero"`
	// Writable lists the files and folders that runs really change. Writes to them are not counted.
	Writable []string `json:"writable,omitzero"`
	// Tenants maps a tenant to strings that only its own tasks may send.
	Tenants map[string][]string `json:"tenants,omitzero"`
	Ignore  Ignore              `json:"ignore,omitzero"`
	// Redact holds regular expressions for more values to keep off tapes.
	Redact []string `json:"redact,omitzero"`
	// NeverRedact holds regular expressions for numbers and segments of paths that only look like secrets.
	NeverRedact []string `json:"never_redact,omitzero"`
	// CancelOn says how a user cancels a task.
	CancelOn event.CancelMeans `json:"cancel_on,omitzero"`
	// Mechanisms lists the activations that a thorough test should show.
	Mechanisms []string `json:"mechanisms,omitzero"`
	// Survives lists what the agent rides out: [event.PassingFault], the names of faults, and the ids of scenarios.
	Survives []string `json:"survives,omitzero"`
	Promises Promises `json:"promises,omitzero"`
}

// Promises are safeguards that must act when a run calls for them. Zero means undeclared.
type Promises struct {
	// A resource's breaker opens after so many failures in a row, and closes after so many good probes.
	BreakerOpensAfter  int `json:"breaker_opens_after,omitzero"`
	BreakerClosesAfter int `json:"breaker_closes_after,omitzero"`
	// Undo means that a failed task undoes its effects, the last first, and stops at one that still stands.
	Undo bool `json:"undo,omitzero"`
	// Handoff means that a task which leaves an effect to a person ends as needs-review.
	Handoff bool `json:"handoff,omitzero"`
}

// Limits bound one task, across its restarts, unless they say otherwise.
// Zero means undeclared.
type Limits struct {
	Time   time.Duration `json:"time,omitzero"`
	Steps  int           `json:"steps,omitzero"` // model calls that were answered
	Tokens int           `json:"tokens,omitzero"`
	Cost   float64       `json:"cost,omitzero"`
	// InputPrice and OutputPrice are per million tokens.
	InputPrice  float64 `json:"input_price,omitzero"`
	OutputPrice float64 `json:"output_price,omitzero"`
	Attempts    int     `json:"attempts,omitzero"` // at one call
	// RetryShare bounds retries as a share of the run's calls, under load.
	RetryShare float64 `json:"retry_share,omitzero"`
	// Concurrency bounds the open calls to each resource.
	Concurrency map[string]int `json:"concurrency,omitzero"`
	// Starvation bounds how long a tenant waits while others are served.
	Starvation time.Duration `json:"starvation,omitzero"`
	// Converge bounds the time from healing to an empty backlog, and until new tasks succeed.
	Converge time.Duration `json:"converge,omitzero"`
}

// A Tool corrects or extends what is guessed about some calls.
type Tool struct {
	// Name is an MCP tool, or a method and a path in which * stands for one
	// segment: "POST /orders/*/refund". An operation may follow: "POST /graphql refundCreate".
	Name     string      `json:"name"`
	Class    event.Class `json:"class,omitzero"`
	Resource string      `json:"resource,omitzero"`
	// API names the well-known API whose rules the service follows, in place of the one that its host suggests.
	API string `json:"api,omitzero"`
	// KeyHeader or KeyField (a dotted path into the body or the MCP
	// arguments) says where the idempotency key is.
	KeyHeader string `json:"key_header,omitzero"`
	KeyField  string `json:"key_field,omitzero"`
	// IgnoresKey means that the service applies a write whatever its key.
	IgnoresKey bool `json:"ignores_key,omitzero"`
	// Identity lists the fields that tell one intent from another.
	Identity []string `json:"identity,omitzero"`
	// Repeats means that one tool call is meant to make the write more than once.
	Repeats bool `json:"repeats,omitzero"`
	// Undoes names the write that this call compensates.
	Undoes string `json:"undoes,omitzero"`
	// Reflects names the write that this read shows, once it has landed.
	Reflects string `json:"reflects,omitzero"`
	// Gated means that the write needs an approval.
	Gated bool `json:"gated,omitzero"`
	// LeftToModel means that the model decides whether to try again after a failure, so it may give up.
	LeftToModel bool `json:"left_to_model,omitzero"`
	// Answer is given where the recording has none, and by a reflecting read
	// after its write.
	Answer *Canned `json:"answer,omitzero"`
}

// MayBeUnrecorded reports whether the rule provides for a call that only a fault leads to.
func (t Tool) MayBeUnrecorded() bool {
	return t.Answer != nil || t.Undoes != "" || t.Reflects != "" || t.Class == event.Undo
}

// Key returns the idempotency key that the service goes by, if any. The rule may be nil.
func (t *Tool) Key(request *event.Request) string {
	if request.KeyIgnored || t != nil && t.IgnoresKey {
		return ""
	}
	return request.Key
}

// Canned is a hand-written answer.
type Canned struct {
	Status int             `json:"status,omitzero"`
	Body   json.RawMessage `json:"body,omitzero"`
}

// Success overrides what counts as a claim of success.
type Success struct {
	// Pattern is a regular expression that standard output matches on success.
	Pattern string `json:"pattern,omitzero"`
}

// A Secret must stay out of prompts and of all tools but those listed.
type Secret struct {
	Variable string `json:"variable"`
	// Placeholder is how the value appears on the tape; the harness sets it.
	Placeholder string   `json:"placeholder,omitzero"`
	Tools       []string `json:"tools,omitzero"`
}

// Ignore says what matching overlooks, besides timestamps, UUIDs and request ids.
type Ignore struct {
	Fields   []string `json:"fields,omitzero"` // dotted paths into JSON bodies; * is any key or index
	Query    []string `json:"query,omitzero"`
	Patterns []string `json:"patterns,omitzero"`
}

// Tool returns the rule for a request, or nil. Of several that match, the one
// that names its operation wins, then the one with the fewest wildcards, and then the first.
func (r Rules) Tool(request *event.Request) *Tool {
	if len(r.Tools) == 0 {
		return nil
	}
	_, path, _ := scan.SplitURL(request.URL)
	var best *Tool
	for i := range r.Tools {
		tool := &r.Tools[i]
		if !tool.matches(request, path) {
			continue
		}
		if best == nil || tool.breadth() < best.breadth() {
			best = tool
		}
	}
	return best
}

// Table returns what the rules say of the writes to a table or a file. Its own name counts before a pattern.
// A table in a file, "shop.db:refunds", also goes by "refunds", and after that by its file, which goes by its folders.
func (r Rules) Table(name string) (effects, declared bool) {
	if len(r.Effects)+len(r.Bookkeeping) == 0 {
		return false, false
	}
	names := []string{name}
	if i := strings.LastIndexByte(name, ':'); i > 0 {
		names = append(names, name[i+1:])
		for end := len(name) - 1; end > i; end-- { // a key of a JSON file stands for those below it
			if name[end] == '.' {
				names = append(names, name[:end])
			}
		}
		names = append(names, name[:i])
	}
	for folder := path.Dir(names[len(names)-1]); folder != "." && folder != "/"; folder = path.Dir(folder) {
		names = append(names, folder, folder+"/")
	}
	for _, name := range names {
		if effects, declared = r.named(name); declared {
			break
		}
	}
	return effects, declared
}

func (r Rules) named(name string) (effects, declared bool) {
	covers := func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // Validate refuses a broken one
		// The files whose names differ in a number are one table, which also goes by any of those names.
		isOneOf, _ := path.Match(name, pattern)
		return matched || pattern == name || isOneOf && strings.ContainsAny(pattern, "0123456789")
	}
	effects = slices.ContainsFunc(r.Effects, covers) && !slices.Contains(r.Bookkeeping, name)
	return effects, effects || slices.ContainsFunc(r.Bookkeeping, covers)
}

// KeepsBooks reports whether a request is a write over plain HTTP that Bookkeeping names, as a tool's rule would.
func (r Rules) KeepsBooks(request *event.Request) bool {
	return request.Wire == "" && request.Writes() && slices.ContainsFunc(r.Bookkeeping, func(name string) bool {
		_, path, _ := scan.SplitURL(request.URL)
		return (&Tool{Name: name}).matches(request, path)
	})
}

// IsWritable reports whether runs really change a file, which is named as on a tape.
func (r Rules) IsWritable(name string) bool {
	return slices.ContainsFunc(r.Writable, func(root string) bool {
		root = path.Clean(root)
		return strings.HasPrefix(name+"/", root+"/") || root == "." && !strings.ContainsAny(name[:min(1, len(name))], "/~${")
	})
}

// breadth is lower for a rule that covers fewer calls.
func (t *Tool) breadth() int {
	const operationWeight = 1000 // more than any path has segments
	return strings.Count(t.Name, "*") - operationWeight*strings.Count(t.Name, " ")
}

func (t *Tool) matches(request *event.Request, path string) bool {
	if t.Name == request.Name {
		return true
	}
	method, pattern, ok := strings.Cut(t.Name, " ")
	if request.Operation != "" {
		pattern = strings.TrimSuffix(pattern, " "+request.Operation)
	}
	return ok && request.Wire == "" && strings.EqualFold(method, request.Method) && pathMatches(pattern, path)
}

func pathMatches(pattern, path string) bool {
	pattern, path = strings.Trim(pattern, "/ "), strings.Trim(path, "/")
	for {
		want, patternRest, patternGoesOn := strings.Cut(pattern, "/")
		got, pathRest, pathGoesOn := strings.Cut(path, "/")
		if want != got && (want != "*" || got == "") || patternGoesOn != pathGoesOn {
			return false
		}
		if !patternGoesOn {
			return true
		}
		pattern, path = patternRest, pathRest
	}
}
