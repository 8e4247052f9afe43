package yamlfile

import (
	"cmp"

	"go.yaml.in/yaml/v3"
)

// A Source is the text of a file that has been decoded. It places the mistakes
// that only show later, such as a name that no recording has.
type Source struct {
	File string
	Text []byte
}

// A Mistake is a problem with the value that a path of keys and list indexes leads to.
type Mistake struct {
	Path    []any
	Problem string
}

// Error begins with the key that holds the value.
func (m *Mistake) Error() string {
	key := ""
	for _, step := range m.Path {
		if name, ok := step.(string); ok {
			key = name
		}
	}
	return key + ": " + m.Problem
}

// Place gives a mistake its line: that of the value, or of the last part of its path that the file has.
func (s *Source) Place(m *Mistake) error {
	line := 1
	var document yaml.Node
	if yaml.Unmarshal(s.Text, &document) == nil && len(document.Content) > 0 {
		node := document.Content[0]
		for _, step := range m.Path {
			var label *yaml.Node
			if label, node = child(node, step); node == nil {
				break
			}
			line = label.Line
		}
	}
	return &Error{s.File, line, m.Error()}
}

// child returns a list's entry twice, or a mapping's key and value.
func child(node *yaml.Node, step any) (label, value *yaml.Node) {
	node = cmp.Or(node.Alias, node)
	switch step := step.(type) {
	case int:
		if node.Kind != yaml.SequenceNode {
			return node, node // a list of one needs no brackets
		}
		if step < len(node.Content) {
			return node.Content[step], node.Content[step]
		}
	case string:
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if normalKey(node.Content[i].Value) == normalKey(step) {
				return node.Content[i], node.Content[i+1]
			}
		}
	}
	return nil, nil
}
