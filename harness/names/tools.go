package names

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/match"
)

func (k *Known) checkTools() *yamlfile.Mistake {
	for i, tool := range k.Rules.Tools {
		calls := k.callsOf(tool.Name)
		m := cmp.Or(k.checkName(tool, calls), k.checkWrite("undoes", tool.Undoes), k.checkWrite("reflects", tool.Reflects))
		if m == nil && len(calls) > 0 {
			m = cmp.Or(checkHeader(tool, calls), checkFields(tool, calls))
		}
		if m != nil {
			m.Path = append([]any{"tools", i}, m.Path...)
			return m
		}
	}
	return nil
}

// callsOf returns the recorded calls that a rule's name covers.
func (k *Known) callsOf(name string) (calls []*event.Request) {
	rule := tape.Rules{Tools: []tape.Tool{{Name: name}}}
	for _, call := range k.calls {
		seen := call
		if call.Peer == event.Model { // rules meet it before it is known for one
			seen = &event.Request{Method: call.Method, URL: call.URL}
		}
		if rule.Tool(seen) != nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// recordedNames lists the tools that were called or offered.
func (k *Known) recordedNames() []string {
	names := slices.Clone(k.listed)
	for _, call := range k.calls {
		if call.Peer == event.Tool && call.Class != event.Protocol && call.Class != event.Listen {
			names = append(names, call.Name)
		}
	}
	return names
}

// toolNames adds those that only the rules know.
func (k *Known) toolNames() []string {
	names := k.recordedNames()
	for _, tool := range k.Rules.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func noCall(name string, known []string) string {
	return fmt.Sprintf("no recorded call is named %q%s", name, yamlfile.Choices(name, known))
}

func (k *Known) checkName(tool tape.Tool, calls []*event.Request) *yamlfile.Mistake {
	if len(calls) > 0 || slices.Contains(k.listed, tool.Name) || tool.Answer != nil || tool.Undoes != "" {
		return nil
	}
	// A look-up or an undo may come only after a fault, unless it is all but a recorded call of its kind.
	nearMiss := slices.ContainsFunc(k.calls, func(call *event.Request) bool {
		sameKind := (call.Class == event.Read) == (tool.Class != event.Undo)
		return sameKind && yamlfile.Misspelt(tool.Name, []string{call.Name}) != ""
	})
	if tool.MayBeUnrecorded() && !nearMiss {
		return nil
	}
	const remedy = "; correct or remove it, or give it an `answer` if only a fault leads to it"
	return mistake(noCall(tool.Name, k.recordedNames())+remedy, "name")
}

// checkWrite checks the write that a rule undoes or reflects.
func (k *Known) checkWrite(key, name string) *yamlfile.Mistake {
	var writes []string
	for _, call := range k.calls {
		if call.Writes() || call.Class == event.Undo {
			writes = append(writes, call.Name)
		}
	}
	for _, tool := range k.Rules.Tools {
		if (tool.Answer != nil || slices.Contains(k.listed, tool.Name)) && tool.Class != event.Read && tool.Reflects == "" {
			writes = append(writes, tool.Name)
		}
	}
	if name == "" || slices.Contains(writes, name) {
		return nil
	}
	return mistake(fmt.Sprintf("no recorded write is named %q%s", name, yamlfile.Choices(name, writes)), key)
}

func checkHeader(tool tape.Tool, calls []*event.Request) *yamlfile.Mistake {
	var known []string
	for _, call := range calls {
		if tool.KeyHeader == "" || len(call.Header.Values(tool.KeyHeader)) > 0 {
			return nil
		}
		known = slices.AppendSeq(known, maps.Keys(call.Header))
	}
	return mistake(absent(tool, "header", tool.KeyHeader, known), "key_header")
}

func checkFields(tool tape.Tool, calls []*event.Request) *yamlfile.Mistake {
	check := func(field string, path ...any) *yamlfile.Mistake {
		var known []string
		for _, call := range calls {
			if _, found := match.Field(call, field); found || field == "" {
				return nil
			}
			known = append(known, match.Fields(call)...)
		}
		if path[0] == "identity" && tool.Answer != nil && yamlfile.Misspelt(field, known) == "" {
			return nil // it may set apart a call that only a fault leads to
		}
		return mistake(absent(tool, "field", field, known), path...)
	}
	m := check(tool.KeyField, "key_field")
	for i, field := range tool.Identity {
		m = cmp.Or(m, check(field, "identity", i))
	}
	return m
}

func absent(tool tape.Tool, kind, name string, known []string) string {
	return fmt.Sprintf("no recorded %s has the %s %q%s; correct it, or record again if the agent sends it now",
		tool.Name, kind, name, yamlfile.Choices(name, known))
}
