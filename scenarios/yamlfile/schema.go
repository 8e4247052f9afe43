package yamlfile

import (
	"encoding"
	"encoding/json"
	"reflect"
	"time"
)

// Schema describes, as a JSON Schema for editors, the files that decode into a T.
func Schema[T any](title string) ([]byte, error) {
	schema := describe(reflect.TypeFor[T]())
	schema["$schema"], schema["title"] = "https://json-schema.org/draft/2020-12/schema", title
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}

type object = map[string]any

func describe(t reflect.Type) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem())
	case t == reflect.TypeFor[json.RawMessage]():
		return object{}
	case t == reflect.TypeFor[time.Duration](),
		t.Kind() == reflect.Int && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return object{"type": []string{"string", "number"}}
	}
	switch t.Kind() {
	case reflect.Struct:
		properties := object{}
		for name, field := range fields(t) {
			properties[name] = describe(field.Type)
		}
		return object{"type": "object", "properties": properties, "additionalProperties": false}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": describe(t.Elem())}
	case reflect.Slice:
		return object{"anyOf": []object{{"type": "array", "items": describe(t.Elem())}, describe(t.Elem())}}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int:
		return object{"type": "integer", "minimum": 0}
	case reflect.Float64:
		return object{"type": "number", "minimum": 0}
	}
	return object{"type": "string"}
}
