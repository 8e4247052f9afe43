package config

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A document is a YAML mapping in which keys can be set, while the lines of
// the other keys, their comments and the blank lines stay as they are.
type document struct {
	lines     []string
	mark, eol string
	root      *yaml.Node
	changed   []string
}

func parseDocument(data []byte) (*document, error) {
	d := &document{eol: "\n", root: &yaml.Node{Kind: yaml.MappingNode}}
	text, marked := strings.CutPrefix(string(data), "\uFEFF")
	if marked {
		d.mark = "\uFEFF"
	}
	if strings.Contains(text, "\r\n") {
		d.eol = "\r\n"
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, err
	}
	if len(parsed.Content) > 0 && parsed.Content[0].Kind == yaml.MappingNode {
		d.root = parsed.Content[0]
	}
	if text != "" {
		d.lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	return d, nil
}

func placeOf(mapping *yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return i
		}
	}
	return -1
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if i := placeOf(mapping, key); i >= 0 {
		return mapping.Content[i+1]
	}
	return nil
}

func put(mapping *yaml.Node, key string, value *yaml.Node) {
	if i := placeOf(mapping, key); i >= 0 {
		value.LineComment = mapping.Content[i+1].LineComment
		mapping.Content[i+1] = value
	} else {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
}

func (d *document) set(key string, value *yaml.Node) {
	put(d.root, key, value)
	if !slices.Contains(d.changed, key) {
		d.changed = append(d.changed, key)
	}
}

func (d *document) text() ([]byte, error) {
	if d.root.Style == yaml.FlowStyle || d.root.Column > 1 { // no key begins a line of its own
		lines, err := encodeLines(d.root)
		return d.join(lines), err
	}
	lines, end := slices.Clone(d.lines), len(d.lines)
	for i := len(d.root.Content) - 2; i >= 0; i -= 2 {
		key, start := d.root.Content[i], len(d.lines)
		if key.Line > 0 {
			start = key.Line - 1
		}
		// The comments and blank lines before the next key are that one's.
		for end > start && (strings.TrimSpace(d.lines[end-1]) == "" || strings.HasPrefix(d.lines[end-1], "#")) {
			end--
		}
		if slices.Contains(d.changed, strings.ToLower(key.Value)) {
			bare := &yaml.Node{Kind: yaml.ScalarNode, Value: key.Value, LineComment: key.LineComment}
			encoded, err := encodeLines(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{bare, d.root.Content[i+1]}})
			if err != nil {
				return nil, err
			}
			lines = slices.Replace(lines, start, end, encoded...)
		}
		end = start
	}
	return d.join(lines), nil
}

func (d *document) join(lines []string) []byte {
	return []byte(d.mark + strings.Join(lines, d.eol) + d.eol)
}

func encodeLines(node *yaml.Node) ([]string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n"), err
}
