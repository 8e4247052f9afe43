package schema

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Failure turns a value that tells of success into one that tells of failure, for this reason. Ids that
// are not in known, the text that the speaker has seen, are taken out. If the schema has no sure way to say
// "failed", says is false, and the value only keeps to it. The value is "" if none was found that does.
func (s *Schema) Failure(success, reason, known string) (value string, says bool) {
	success, ok := s.Instance(success)
	if !ok {
		return "", false
	}
	f := failing{s.newMaker(), reason, known}
	value, voice := f.fail(s.shapeOf(s.root), gjson.Parse(success), "", 0)
	if !s.Allows(value) {
		return success, false
	}
	return value, voice == inProse || voice == inCode
}

// A voice is how a value tells of failure. Of the parts of an object, the highest counts.
type voice int

const (
	silent  voice = iota
	inProse       // for a person to read
	denied        // a status that has no sure word for failure
	inCode        // for a program to read
)

type failing struct {
	*maker
	reason, known string
}

// fail rewrites the value of the named field.
func (f failing) fail(sh shape, was gjson.Result, name string, depth int) (string, voice) {
	if f.spent(depth) {
		return was.Raw, silent
	}
	value, said := f.rewrite(sh, was, name, depth)
	if !f.fits(sh, value) {
		return was.Raw, silent
	}
	return value, said
}

func (f failing) rewrite(sh shape, was gjson.Result, name string, depth int) (string, voice) {
	if branches := f.branches(sh); len(branches) > 0 {
		return f.failBranch(branches, was, name, depth)
	}
	switch choices := sh.choices(); {
	case len(choices) > 0 && !was.IsBool():
		return failChoice(choices, was, name)
	case was.IsObject():
		return f.failObject(sh, was, depth)
	case was.IsArray():
		return f.failArray(sh, was, name, depth)
	case was.IsBool():
		return f.failFlag(sh, was, name)
	case was.Type == gjson.String, was.Type == gjson.Null && sh.kind() == "":
		return f.failString(sh, was, name)
	}
	return was.Raw, silent
}

func bySense(a, b gjson.Result) int { return int(senseOf(a.Str) - senseOf(b.Str)) }

// failChoice picks from an enum. One that sorts things, as a category does, may list failures that are not the task's.
func failChoice(choices []gjson.Result, was gjson.Result, name string) (string, voice) {
	worst, isStatus := slices.MaxFunc(choices, bySense), endsWith(name, statusWords)
	opposite := slices.IndexFunc(choices, func(c gjson.Result) bool { return negates(c.Str, was.Str) })
	aboutTask := isStatus || name == "" || len(choices) == 1 || senseOf(was.Str) == wentWell ||
		slices.Contains([]string{"failed", "failure"}, strings.ToLower(worst.Str))
	switch {
	case aboutTask && saysFailed(worst.Str) && (worst.Str != was.Str || len(choices) == 1):
		return worst.Raw, inCode
	case opposite >= 0:
		return choices[opposite].Raw, inCode
	case aboutTask && soundsBad(worst.Str):
		return worst.Raw, denied
	case isStatus:
		return was.Raw, denied
	}
	return was.Raw, silent
}

// failFlag lowers a flag for success, and raises one for failure.
func (f failing) failFlag(sh shape, was gjson.Result, name string) (string, voice) {
	flag := boolean(saysFailed(name))
	switch sure := saysFailed(name) || saysDone(name); {
	case !sure && was.Bool() && mayBeDeed(name):
		return flag, silent
	case !sure:
	case !f.fits(sh, flag):
		return was.Raw, denied
	case flag != was.Raw || len(sh.choices()) == 1: // a flag that was already down says nothing new
		return flag, inCode
	}
	return was.Raw, silent
}

// failBranch prefers an alternative that is meant for failure, then the value's own, then null.
func (f failing) failBranch(branches []shape, was gjson.Result, name string, depth int) (value string, said voice) {
	value = was.Raw
	nullable := false
	for _, branch := range branches {
		own := f.fits(branch, was.Raw)
		switch {
		case branch.kind() == "null":
			nullable = true
		case own:
			value, said = f.fail(branch, was, name, depth+1)
		case f.isFailure(branch, saysFailed), was.Type == gjson.Null && (saysFailed(name) || name == "reason"):
			if made := f.fill(branch, was, name, depth+1); f.fits(branch, made) {
				made, _ = f.fail(branch, gjson.Parse(made), name, depth+1)
				return made, inCode
			}
		}
	}
	// What a failed task did not produce is null.
	switch {
	case !nullable || said == inCode || was.Type == gjson.Null:
	case f.isProduct(was, name):
		return "null", inCode
	case was.IsObject() && said == silent:
		return "null", silent
	}
	return value, said
}

// isProduct reports whether a value can only have come of doing the task.
func (f failing) isProduct(value gjson.Result, name string) bool {
	if !value.IsObject() {
		return f.isUnknownID(value, name)
	}
	for key, member := range value.ForEach {
		if f.isUnknownID(member, key.Str) {
			return true
		}
	}
	return name == "" || endsWith(name, statusWords)
}

// isFailure reports whether an alternative is named for failure, or has a tag or a required field that is.
func (m *maker) isFailure(sh shape, bad func(name string) bool) bool {
	isTag := func(sh shape) bool {
		choices := sh.choices()
		return len(choices) > 0 && !slices.ContainsFunc(choices, func(c gjson.Result) bool { return !bad(c.Str) })
	}
	ref := sh.get("$ref").Str
	if bad(sh.get("title").Str) || bad(ref[strings.LastIndexByte(ref, '/')+1:]) || isTag(sh) {
		return true
	}
	return slices.ContainsFunc(sh.required(), func(name string) bool {
		property := m.property(sh, name)
		return isTag(property) || bad(name) && !m.fits(property, "null") && property.kind() != "boolean" ||
			saysDone(name) && m.fits(property, "false") && !m.fits(property, "true")
	})
}

func (f failing) failObject(sh shape, was gjson.Result, depth int) (_ string, loudest voice) {
	var out object
	was.ForEach(func(key, member gjson.Result) bool {
		value, said := f.fail(f.property(sh, key.Str), member, key.Str, depth+1)
		out.set(key.Str, value)
		loudest = max(loudest, said)
		return true
	})
	for _, name := range sh.listed() {
		if slices.Contains(out.keys, name) || !saysFailed(name) {
			continue
		}
		// An optional field for the error is now needed.
		property := f.property(sh, name)
		if made := f.fill(property, gjson.Result{}, name, depth+1); made != "" {
			if value, said := f.fail(property, gjson.Parse(made), name, depth+1); said == inCode {
				out.set(name, value)
				loudest = inCode
			}
		}
	}
	return out.String(), loudest
}

func (f failing) failArray(sh shape, was gjson.Result, name string, depth int) (_ string, loudest voice) {
	given := was.Array()
	if len(given) == 0 && saysFailed(name) {
		made := f.fill(f.element(sh, 0), gjson.Result{}, name, depth+1)
		value, _ := f.fail(f.element(sh, 0), gjson.Parse(made), name, depth+1)
		return array([]string{value}), inCode
	}
	var elements []string
	for i, element := range given {
		value, said := f.fail(f.element(sh, i), element, name, depth+1)
		elements, loudest = append(elements, value), max(loudest, said)
	}
	return array(elements), loudest
}

func (f failing) failString(sh shape, was gjson.Result, name string) (string, voice) {
	const sentence = 4 // words
	size := len(strings.Fields(was.Str))
	reason := stringFor(sh, f.reason)
	free := reason != "" && (strings.HasPrefix(f.reason, reason) || strings.HasPrefix(reason, f.reason))
	switch {
	case saysFailed(name) && free:
		return quote(reason), inCode
	case was.Type == gjson.Null:
	case endsWith(name, []string{"state"}) && senseOf(was.Str) != wentWell: // it may be part of an address
	case endsWith(name, statusWords) && size == 1:
		return `"failed"`, inCode
	case f.isUnknownID(was, name) && sh.get("format").Str == "":
		return `""`, silent
	case free && (name == "" || size >= sentence || endsWith(name, proseWords) || endsWith(name, statusWords)):
		return quote(reason), inProse
	}
	return was.Raw, silent
}

func (f failing) isUnknownID(value gjson.Result, name string) bool {
	return endsWith(name, []string{"id", "number", "reference", "url"}) && !strings.Contains(f.known, value.String())
}
