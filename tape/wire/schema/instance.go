package schema

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Instance returns JSON that keeps to the schema, with as much of like as does. What it has to add
// tells of success. like may be empty. It reports false if it found no such value.
func (s *Schema) Instance(like string) (string, bool) {
	var model gjson.Result
	if s.allows(gjson.Result{}, like) {
		model = gjson.Parse(like)
	}
	made := s.newMaker().fill(s.shapeOf(s.root), model, "", 0)
	return made, s.Allows(made)
}

// A maker builds one value.
type maker struct {
	*Schema
	// steps bounds the search: alternatives that refer to themselves multiply.
	steps int
}

func (s *Schema) newMaker() *maker { return &maker{Schema: s, steps: 5000} }

func (m *maker) spent(depth int) bool {
	m.steps--
	return m.steps < 0 || depth > deepest
}

// fill returns a value of the shape for the named field, or "".
func (m *maker) fill(sh shape, like gjson.Result, name string, depth int) string {
	if m.spent(depth) {
		return ""
	}
	if m.fits(sh, like.Raw) {
		return like.Raw
	}
	// Null ends a schema that refers to itself, and is what an error is when there is none.
	if !like.Exists() && len(sh) > 0 && (depth > 2 || soundsBad(name)) && m.fits(sh, "null") {
		return "null"
	}
	if branches := m.branches(sh); len(branches) > 0 {
		return m.fillBranch(sh, branches, like, name, depth)
	}
	if choices := sh.choices(); len(choices) > 0 {
		return slices.MinFunc(choices, bySense).Raw
	}
	switch sh.kind() {
	case "object":
		return m.fillObject(sh, like, depth)
	case "array":
		return m.fillArray(sh, like, name, depth)
	case "boolean":
		return boolean(!soundsBad(name))
	case "integer", "number":
		return numberFor(sh)
	case "null":
		return "null"
	case "":
		if depth == 0 {
			return "{}"
		}
	}
	if soundsBad(name) {
		return quote(stringFor(sh, ""))
	}
	return quote(stringFor(sh, "done"))
}

// fillBranch takes the first alternative that works, and leaves those for a failure or for nothing until last.
func (m *maker) fillBranch(whole shape, branches []shape, like gjson.Result, name string, depth int) string {
	last := func(sh shape) int {
		if sh.kind() == "null" || m.isFailure(sh, soundsBad) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(branches, func(a, b shape) int { return last(a) - last(b) })
	for _, branch := range branches {
		if made := m.fill(branch, like, name, depth+1); m.fits(whole, made) {
			return made
		}
	}
	return ""
}

func (m *maker) fillObject(sh shape, like gjson.Result, depth int) string {
	var names []string
	if like.IsObject() {
		for key := range like.Keys() {
			names = append(names, key.Str)
		}
	}
	var out object
	required := sh.required()
	for _, name := range slices.Concat(names, required) {
		if slices.Contains(out.keys, name) {
			continue
		}
		property := m.property(sh, name)
		if made := m.fill(property, member(like, name), name, depth+1); m.fits(property, made) {
			out.set(name, made)
		} else if slices.Contains(required, name) {
			return ""
		}
	}
	return out.String()
}

func (m *maker) fillArray(sh shape, like gjson.Result, name string, depth int) string {
	var given []gjson.Result
	if like.IsArray() {
		given = like.Array()
	}
	size := max(len(given), int(sh.get("minItems").Int()))
	if most := sh.get("maxItems"); most.Exists() {
		size = min(size, int(most.Int()))
	}
	var elements []string
	for i := range size {
		var model gjson.Result
		if i < len(given) {
			model = given[i]
		}
		made := m.fill(m.element(sh, i), model, name, depth+1)
		if made == "" {
			return ""
		}
		elements = append(elements, made)
	}
	return array(elements)
}
