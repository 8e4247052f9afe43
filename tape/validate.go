package tape

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// Validate reports the first rule that cannot work. Its message begins with
// the key of mishap.yaml that holds the rule.
func (r Rules) Validate() error {
	if err := r.Limits.validate(); err != nil {
		return fmt.Errorf("limits: %w", err)
	}
	if min(r.Promises.BreakerOpensAfter, r.Promises.BreakerClosesAfter) < 0 {
		return errors.New("promises: a breaker's count is negative; leave it out to promise nothing")
	}
	for i, tool := range r.Tools {
		if slices.ContainsFunc(r.Tools[:i], func(t Tool) bool { return t.Name == tool.Name }) {
			return fmt.Errorf("tools: %q is listed twice; merge the two entries", tool.Name)
		}
		if err := tool.validate(); err != nil {
			return fmt.Errorf("tools: %q: %w", tool.Name, err)
		}
	}
	if slices.ContainsFunc(r.Secrets, func(s Secret) bool { return s.Variable == "" }) {
		return errors.New("secrets: an entry has no variable; name the one that holds the secret")
	}
	for _, name := range slices.Concat(r.Effects, r.Bookkeeping) {
		if _, err := path.Match(name, ""); err != nil || name == "" {
			return fmt.Errorf("effects, bookkeeping: %q is no table's name; * stands for any part of one", name)
		} else if slices.Contains(r.Effects, name) && slices.Contains(r.Bookkeeping, name) {
			return fmt.Errorf("%q is under both effects and bookkeeping; list it in one place", name)
		}
	}
	for tenant, marks := range r.Tenants {
		if slices.Contains(marks, "") {
			return fmt.Errorf("tenants: %q lists an empty string, which every call holds; remove it", tenant)
		}
	}
	if _, err := regexp.Compile(r.Success.Pattern); err != nil {
		return fmt.Errorf("success: %w", err)
	}
	if _, err := scan.CompilePatterns("redact", r.Redact); err != nil {
		return err
	}
	if _, err := scan.CompilePatterns("never_redact", r.NeverRedact); err != nil {
		return err
	}
	_, err := scan.CompilePatterns("ignore: patterns", r.Ignore.Patterns)
	return err
}

func (l Limits) validate() error {
	lowest := min(float64(min(l.Time, l.Starvation, l.Converge)), float64(min(l.Steps, l.Tokens, l.Attempts)),
		l.Cost, l.InputPrice, l.OutputPrice, l.RetryShare)
	if lowest < 0 {
		return errors.New("a limit is negative; leave it out to have none")
	}
	for resource, ceiling := range l.Concurrency {
		if ceiling < 1 {
			return fmt.Errorf("concurrency of %q is %d; it must be at least 1", resource, ceiling)
		}
	}
	return nil
}

var classes = []event.Class{"", event.Read, event.Idempotent, event.Write, event.Undo, event.Protocol, event.Listen}

func (t Tool) validate() error {
	for _, name := range []string{t.Name, t.Undoes, t.Reflects} {
		if err := validateToolName(name); err != nil {
			return err
		}
	}
	switch {
	case t.Name == "":
		return errors.New(`a tool needs a name, such as "POST /refunds" or an MCP tool's`)
	case !slices.Contains(classes, t.Class):
		return fmt.Errorf("unknown class %q; use read, idempotent, write or undo", t.Class)
	case t.API != "" && apis.Named(t.API).Name != t.API:
		return fmt.Errorf("unknown api %q; `mishap list apis` shows them", t.API)
	case t.KeyHeader != "" && t.KeyField != "":
		return errors.New("the key is in a header or in a field; name only one")
	case t.Undoes == t.Name || t.Reflects == t.Name:
		return errors.New("a call cannot undo or reflect itself; name the write")
	case t.Undoes != "" && t.Class == event.Read:
		return errors.New("a read cannot undo a write; leave the class out")
	case t.Answer == nil:
	case t.Answer.Status != 0 && (t.Answer.Status < 200 || t.Answer.Status > 599):
		return fmt.Errorf("the answer's status is %d; it must be from 200 to 599", t.Answer.Status)
	case len(t.Answer.Body) > 0 && !json.Valid(t.Answer.Body):
		return errors.New("the answer's body is not JSON")
	}
	return nil
}

// storeWrite matches the name of a write to a table or a file. No HTTP method but DELETE is among them, and that has a path.
var storeWrite = regexp.MustCompile(`^((INSERT|UPDATE|MERGE|COPY|TRUNCATE|CALL|SELECT|APPEND|WRITE) \S|DELETE [\w"][^/]*$)`)

func validateToolName(name string) error {
	_, path, isHTTP := strings.Cut(name, " ")
	switch path = strings.TrimSpace(path); {
	case storeWrite.MatchString(name):
	case strings.HasPrefix(name, "/") || strings.Contains(name, "://") || isHTTP && !strings.HasPrefix(path, "/"):
		return fmt.Errorf(`%q is neither an MCP tool nor a method and a path, such as "POST /refunds"`, name)
	case strings.ContainsAny(path, "?{") || strings.Contains(path, "/:"):
		return fmt.Errorf(`%q can match no call; leave out the query, and write * for a segment that varies`, name)
	}
	return nil
}
