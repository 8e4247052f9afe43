package schema

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A shape is the subschemas that one value must keep to, with references and allOf followed.
type shape []gjson.Result

func (s *Schema) shapeOf(nodes ...gjson.Result) shape {
	all := shape(slices.Clone(nodes))
	for i := 0; i < len(all) && i < deepest; i++ {
		if ref := member(all[i], "$ref"); ref.Exists() {
			all = append(all, s.follow(ref.Str))
		}
		all = append(all, member(all[i], "allOf").Array()...)
	}
	return all
}

func (s *Schema) follow(ref string) gjson.Result {
	node := s.root
	for _, part := range strings.Split(strings.TrimPrefix(ref, rootPointer), "/")[1:] {
		node = member(node, strings.NewReplacer("~1", "/", "~0", "~").Replace(part))
	}
	return node
}

func member(value gjson.Result, key string) gjson.Result { return value.Get(gjson.Escape(key)) }

func (s *Schema) fits(sh shape, text string) bool {
	return text != "" && !slices.ContainsFunc(sh, func(node gjson.Result) bool { return !s.allows(node, text) })
}

func (sh shape) get(keyword string) gjson.Result {
	for _, node := range sh {
		if value := member(node, keyword); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// choices lists the values of an enum or a const.
func (sh shape) choices() []gjson.Result {
	if only := sh.get("const"); only.Exists() {
		return []gjson.Result{only}
	}
	return sh.get("enum").Array()
}

// branches lists the alternatives of an anyOf, a oneOf or a list of types, each with what they share.
func (s *Schema) branches(sh shape) (all []shape) {
	alternatives := slices.Concat(sh.get("anyOf").Array(), sh.get("oneOf").Array())
	if types := sh.get("type"); len(alternatives) == 0 && types.IsArray() {
		for _, name := range types.Array() {
			all = append(all, slices.Concat(shape{gjson.Parse(`{"type":` + name.Raw + `}`)}, sh))
		}
	}
	for _, alternative := range alternatives {
		all = append(all, slices.Concat(s.shapeOf(alternative), sh.withoutAlternatives()))
	}
	return all
}

func (sh shape) withoutAlternatives() (rest shape) {
	for _, node := range sh {
		var out object
		node.ForEach(func(key, value gjson.Result) bool {
			if !slices.Contains([]string{"anyOf", "oneOf", "allOf", "$ref", "$defs"}, key.Str) {
				out.set(key.Str, value.Raw)
			}
			return true
		})
		rest = append(rest, gjson.Parse(out.String()))
	}
	return rest
}

// kind is the JSON type that a shape without branches asks for, or "".
func (sh shape) kind() string {
	switch name := sh.get("type").Str; {
	case name != "":
		return name
	case sh.get("properties").Exists(), sh.get("required").Exists():
		return "object"
	case sh.get("items").Exists(), sh.get("prefixItems").Exists():
		return "array"
	}
	return ""
}

// listed names the properties that the shape describes, and required those that it demands.
func (sh shape) listed() (names []string) {
	for _, node := range sh {
		for key := range member(node, "properties").Keys() {
			if !slices.Contains(names, key.Str) {
				names = append(names, key.Str)
			}
		}
	}
	return names
}

func (sh shape) required() (names []string) {
	for _, node := range sh {
		for _, name := range member(node, "required").Array() {
			names = append(names, name.Str)
		}
	}
	return names
}

func (s *Schema) property(sh shape, name string) shape {
	var nodes []gjson.Result
	for _, node := range sh {
		if own := member(member(node, "properties"), name); own.Exists() {
			nodes = append(nodes, own)
		} else if others := member(node, "additionalProperties"); others.Exists() {
			nodes = append(nodes, others)
		}
	}
	return s.shapeOf(nodes...)
}

func (s *Schema) element(sh shape, i int) shape {
	if prefix := sh.get("prefixItems").Array(); i < len(prefix) {
		return s.shapeOf(prefix[i])
	}
	return s.shapeOf(sh.get("items"))
}
