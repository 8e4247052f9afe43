package schema

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// rootPointer is where a validator keeps the whole schema.
	rootPointer = "#/$defs/root"
	// deepest bounds every walk, since a schema may refer to itself.
	deepest = 24
)

// normalize rewrites a schema in draft 2020-12, with only the keywords that are checked or read here.
func normalize(node gjson.Result, depth int) string {
	if node.Type == gjson.False {
		return "false"
	}
	if !node.IsObject() || depth > deepest {
		return "{}"
	}
	var out object
	node.ForEach(func(key, value gjson.Result) bool {
		if name, raw := keyword(node, key.Str, value, depth+1); raw != "" {
			out.set(name, raw)
		}
		return true
	})
	if node.Get("nullable").Bool() {
		return `{"anyOf":[` + out.String() + `,{"type":"null"}]}`
	}
	return out.String()
}

// keyword gives one keyword's normal name and value, or no value if it is to be left out.
func keyword(node gjson.Result, name string, value gjson.Result, depth int) (_, raw string) {
	name = strings.NewReplacer("_of", "Of", "_items", "Items", "_length", "Length").Replace(name)
	switch name {
	case "properties", "patternProperties", "$defs", "definitions", "defs":
		var out object
		value.ForEach(func(key, member gjson.Result) bool {
			out.set(key.Str, normalize(member, depth))
			return true
		})
		return defsName(name), out.String()
	case "items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties", "not":
		if !value.IsArray() {
			return name, normalize(value, depth)
		}
		var list []string
		for _, element := range value.Array() {
			list = append(list, normalize(element, depth))
		}
		if name == "items" {
			name = "prefixItems"
		}
		return name, array(list)
	case "$ref", "ref":
		if pointer, local := strings.CutPrefix(value.Str, "#"); local {
			parts := strings.Split(pointer, "/")
			if len(parts) > 1 {
				parts[1] = defsName(parts[1])
			}
			return "$ref", quote(rootPointer + strings.Join(parts, "/"))
		}
	case "type":
		if !strings.Contains(value.Raw, "UNSPECIFIED") {
			return name, strings.ToLower(value.Raw)
		}
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems":
		// Google writes a 64-bit number as a string.
		if number := gjson.Parse(value.String()); number.Type == gjson.Number {
			return name, number.Raw
		}
	case "pattern":
		if _, err := regexp.Compile(value.Str); err == nil {
			return name, value.Raw
		}
	case "required":
		if value.IsArray() {
			return name, value.Raw
		}
	case "enum":
		// Google lists the values of an integer as strings, too.
		if value.IsArray() && slices.Contains([]string{"INTEGER", "NUMBER"}, node.Get("type").Str) {
			return name, strings.ReplaceAll(value.Raw, `"`, "")
		}
		return name, value.Raw
	case "const", "format", "title", "uniqueItems":
		return name, value.Raw
	}
	return name, ""
}

func defsName(name string) string {
	if name == "definitions" || name == "defs" {
		return "$defs"
	}
	return name
}

// An object is a JSON object in the making, whose members keep their order.
type object struct{ keys, values []string }

func (o *object) set(key, raw string) {
	if i := slices.Index(o.keys, key); i >= 0 {
		o.values[i] = raw
		return
	}
	o.keys, o.values = append(o.keys, key), append(o.values, raw)
}

func (o *object) String() string {
	members := make([]string, len(o.keys))
	for i, key := range o.keys {
		members[i] = quote(key) + ":" + o.values[i]
	}
	return "{" + strings.Join(members, ",") + "}"
}

func array(elements []string) string { return "[" + strings.Join(elements, ",") + "]" }

func quote(text string) string {
	raw, _ := json.Marshal(text) // every string has a form
	return string(raw)
}
