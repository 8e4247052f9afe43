package yamlfile

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
)

var readableDurations = json.WithMarshalers(json.MarshalFunc(func(d time.Duration) ([]byte, error) {
	return []byte(`"` + d.String() + `"`), nil
}))

// JSON writes a value on one line, in a form that [Decode] reads back.
func JSON(value any) ([]byte, error) {
	return json.Marshal(value, readableDurations, json.Deterministic(true))
}

// Encode writes a value as a person would: each plain entry of a list on one line.
func Encode(value any) ([]byte, error) {
	text, err := JSON(value)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	restyle(&document, false)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return nil, err
	}
	return out.Bytes(), encoder.Close()
}

func restyle(node *yaml.Node, listed bool) {
	node.Style = 0
	flat := !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return child.Kind != yaml.ScalarNode })
	if flat && (node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode && listed) {
		node.Style = yaml.FlowStyle
	}
	for _, child := range node.Content {
		restyle(child, node.Kind == yaml.SequenceNode)
	}
}
