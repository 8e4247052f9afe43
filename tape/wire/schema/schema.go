// Package schema makes JSON values that keep to an agent's or a server's JSON Schema.
package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// A Schema is a parsed JSON Schema. It is safe for concurrent use.
type Schema struct {
	root       gjson.Result // normalized
	validators sync.Map     // of a subschema's text to its *jsonschema.Resolved
}

// recent spares parsing: an agent sends the same few schemas with every call.
var recent struct {
	sync.Mutex
	byText map[string]*Schema
}

// Parse reads any draft of JSON Schema, or the OpenAPI dialect that Gemini takes. An empty text allows
// every value. Keywords that it cannot check, such as a pattern that looks ahead, are left out.
func Parse(text string) (*Schema, error) {
	const kept = 256
	recent.Lock()
	defer recent.Unlock()
	if s := recent.byText[text]; s != nil {
		return s, nil
	}
	if text != "" && !json.Valid([]byte(text)) {
		return nil, fmt.Errorf("the schema is not JSON: %.40s", text)
	}
	s := &Schema{root: gjson.Parse(normalize(gjson.Parse(strings.Clone(text)), 0))}
	if _, err := s.validator(s.root); err != nil {
		return nil, fmt.Errorf("the schema cannot be read: %w", err)
	}
	if recent.byText == nil || len(recent.byText) == kept {
		recent.byText = map[string]*Schema{}
	}
	recent.byText[strings.Clone(text)] = s
	return s, nil
}

// Allows reports whether a text is JSON that keeps to the schema.
func (s *Schema) Allows(text string) bool { return s.allows(s.root, text) }

func (s *Schema) allows(node gjson.Result, text string) bool {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return false
	}
	if !node.Exists() {
		return true
	}
	validator, err := s.validator(node)
	return err == nil && validator.Validate(value) == nil
}

// validator compiles a part of the schema beside the whole, into which its references lead.
func (s *Schema) validator(node gjson.Result) (*jsonschema.Resolved, error) {
	if known, ok := s.validators.Load(node.Raw); ok {
		return known.(*jsonschema.Resolved), nil
	}
	var both jsonschema.Schema
	if err := json.Unmarshal([]byte(`{"$defs":{"root":`+s.root.Raw+`},"allOf":[`+node.Raw+`]}`), &both); err != nil {
		return nil, err
	}
	resolved, err := both.Resolve(nil)
	if err == nil {
		s.validators.Store(node.Raw, resolved)
	}
	return resolved, err
}
