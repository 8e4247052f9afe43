package yamlfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const nullTag = "!!null"

type decoder struct {
	file  string
	check Check
	nodes int
}

func (d *decoder) errorf(node *yaml.Node, format string, args ...any) error {
	return &Error{d.file, node.Line, fmt.Sprintf(format, args...)}
}

// measure refuses a document that aliases would blow up.
func (d *decoder) measure(node *yaml.Node, depth int) error {
	if d.nodes++; d.nodes > maxNodes || depth > maxDepth {
		return d.errorf(node, "with its aliases expanded, the file has over %d values or %d levels; simplify it",
			maxNodes, maxDepth)
	}
	if node.Alias != nil {
		return d.measure(node.Alias, depth+1)
	}
	for _, child := range node.Content {
		if err := d.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, what string) error {
	node = cmp.Or(node.Alias, node)
	if node.Tag == nullTag {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	var err error
	switch target := into.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = ParseDuration(node.Value)
	case *json.RawMessage:
		var value any
		if err = node.Decode(&value); err == nil {
			*target, err = json.Marshal(value)
		}
	case encoding.TextUnmarshaler:
		if node.Kind != yaml.ScalarNode && into.Kind() == reflect.Slice {
			return d.decodeList(node, into, what)
		}
		err = target.UnmarshalText([]byte(node.Value))
	default:
		return d.decodeKind(node, into, what)
	}
	if err != nil {
		return d.errorf(node, "%s: %v", what, err)
	}
	return nil
}

func (d *decoder) decodeKind(node *yaml.Node, into reflect.Value, what string) error {
	switch into.Kind() {
	case reflect.Struct:
		return d.decodeStruct(node, into, what)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		return d.eachEntry(node, what, func(key string) string { return key }, func(key, value *yaml.Node) error {
			element := reflect.New(into.Type().Elem()).Elem()
			defer func() { into.SetMapIndex(reflect.ValueOf(key.Value), element) }()
			return d.decode(value, element, key.Value)
		})
	case reflect.Slice:
		return d.decodeList(node, into, what)
	}
	if node.Kind != yaml.ScalarNode {
		return d.errorf(node, "%s takes a single value; quote it if it holds { or [", what)
	}
	if !setScalar(into, node.Value) {
		return d.errorf(node, "%s: %q is not %s", what, node.Value, scalarNames[into.Kind()])
	}
	return nil
}

func (d *decoder) decodeList(node *yaml.Node, into reflect.Value, what string) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node} // a list of one needs no brackets
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Tag == nullTag {
			return d.errorf(item, "%s has an empty entry; fill it in or remove it", what)
		}
		if err := d.decode(item, into.Index(i), "an entry of "+what); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeStruct(node *yaml.Node, into reflect.Value, what string) error {
	known := fields(into.Type())
	given := map[string]*yaml.Node{}
	err := d.eachEntry(node, what, normalKey, func(key, value *yaml.Node) error {
		name := normalKey(key.Value)
		field, ok := known[name]
		if !ok {
			names := slices.Sorted(maps.Keys(known))
			return d.errorf(key, "unknown key %q%s; the keys here are %s",
				key.Value, DidYouMean(name, names), strings.Join(names, ", "))
		}
		given[name] = key
		return d.decode(value, into.FieldByIndex(field.Index), name)
	})
	if err != nil || d.check == nil {
		return err
	}
	invalid := d.check(into.Addr().Interface())
	if invalid == nil {
		return nil
	}
	if key := given[invalid.Key]; key != nil {
		node = key
	}
	return d.errorf(node, "%s: %s%s", invalid.Key, invalid.Problem, DidYouMean(invalid.Given, invalid.Known))
}

// eachEntry visits a mapping's entries, those merged in with << first.
func (d *decoder) eachEntry(
	node *yaml.Node, what string, normal func(string) string, visit func(key, value *yaml.Node) error,
) error {
	node = cmp.Or(node.Alias, node)
	if node.Kind != yaml.MappingNode {
		return d.errorf(node, "%s must hold `key: value` pairs, with a space after each colon", what)
	}
	var own [][]*yaml.Node
	for entry := range slices.Chunk(node.Content, 2) {
		if entry[0].Tag != "!!merge" {
			own = append(own, entry)
		} else if err := d.eachEntry(entry[1], what, normal, visit); err != nil {
			return err
		}
	}
	seen := map[string]int{}
	for _, entry := range own {
		key := entry[0]
		if line, repeated := seen[normal(key.Value)]; repeated {
			return d.errorf(key, "%s is already given on line %d; keep one", key.Value, line)
		}
		seen[normal(key.Value)] = key.Line
		if err := visit(key, entry[1]); err != nil {
			return err
		}
	}
	return nil
}

func normalKey(key string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(key))
}

// fields maps a struct's keys to its fields, those of embedded structs included.
func fields(t reflect.Type) map[string]reflect.StructField {
	found := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			found[name] = field
		}
	}
	return found
}
