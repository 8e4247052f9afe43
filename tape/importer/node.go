package importer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// What YAML aliases may expand a file to: this many times its size, and some slack.
const (
	aliasFactor = 20
	aliasSlack  = 16 << 20
)

// A node is part of a cassette, or nothing. Cassettes are read as trees since
// they carry their languages' own tags, and one field has many layouts.
type node struct{ yaml *yaml.Node }

func parseYAML(data []byte) (node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return node{}, fmt.Errorf("neither JSON nor a readable cassette: %w", err)
	}
	if weigh(&document, map[*yaml.Node]float64{}) > float64(aliasFactor*len(data)+aliasSlack) {
		return node{}, fmt.Errorf("its YAML aliases expand to over %d times its size; save it without aliases",
			aliasFactor)
	}
	if len(document.Content) == 0 {
		return node{}, nil
	}
	return node{document.Content[0]}, nil
}

// weigh returns about how many bytes a node takes with its aliases written out.
func weigh(n *yaml.Node, anchors map[*yaml.Node]float64) float64 {
	if n.Alias != nil {
		return anchors[n.Alias]
	}
	if n.Anchor != "" {
		anchors[n] = math.Inf(1) // for an alias inside its own anchor
	}
	weight := float64(len(n.Value) + 2)
	for _, child := range n.Content {
		weight += weigh(child, anchors)
	}
	if n.Anchor != "" {
		anchors[n] = weight
	}
	return weight
}

// jsonTree reads the next value of JSON that is known to be valid. The YAML
// parser would refuse some of JSON's escapes.
func jsonTree(decoder *jsontext.Decoder) *yaml.Node {
	token, _ := decoder.ReadToken()
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch token.Kind() {
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	case '"':
		n.Tag = "!!str"
		fallthrough
	default:
		n.Value = token.String()
		return n
	}
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		n.Content = append(n.Content, jsonTree(decoder))
	}
	_, _ = decoder.ReadToken()
	return n
}

func (n node) child(i int) node { return node{cmp.Or(n.yaml.Content[i].Alias, n.yaml.Content[i])} }

func (n node) is(kind yaml.Kind) bool { return n.yaml != nil && n.yaml.Kind == kind }

func (n node) exists() bool { return n.yaml != nil && n.yaml.ShortTag() != "!!null" }

func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for i := 0; n.is(yaml.MappingNode) && i+1 < len(n.yaml.Content); i += 2 {
			if !yield(n.child(i).text(), n.child(i+1)) {
				return
			}
		}
	}
}

func (n node) items() (items []node) {
	for i := 0; n.is(yaml.SequenceNode) && i < len(n.yaml.Content); i++ {
		items = append(items, n.child(i))
	}
	return items
}

func (n node) item(i int) node {
	if !n.is(yaml.SequenceNode) || i >= len(n.yaml.Content) {
		return node{}
	}
	return n.child(i)
}

// get returns the first of these members that the node has.
func (n node) get(names ...string) node {
	for _, name := range names {
		for key, value := range n.members() {
			if key == name {
				return value
			}
		}
	}
	return node{}
}

// text returns a scalar's bytes. Python pickles a subclass of str as a
// sequence that holds it.
func (n node) text() string {
	switch {
	case !n.exists():
		return ""
	case n.is(yaml.SequenceNode):
		return n.item(0).text()
	case strings.HasSuffix(n.yaml.Tag, "binary") || n.yaml.Tag == "!!python/bytes":
		return string(unbase64(n.yaml.Value))
	default:
		return n.yaml.Value
	}
}

// unbase64 leaves alone text that is not base64: a filter may have replaced it.
func unbase64(text string) []byte {
	if data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(text, " ", "")); err == nil {
		return data
	}
	return []byte(text)
}

// appendJSON writes the node as JSON, keeping the order of members and the
// digits of numbers.
func (n node) appendJSON(out []byte) []byte {
	switch {
	case !n.exists():
		return append(out, "null"...)
	case n.is(yaml.MappingNode):
		out = append(out, '{')
		for key, value := range n.members() {
			out = value.appendJSON(append(quote(separate(out), key), ':'))
		}
		return append(out, '}')
	case n.is(yaml.SequenceNode):
		out = append(out, '[')
		for _, item := range n.items() {
			out = item.appendJSON(separate(out))
		}
		return append(out, ']')
	case n.yaml.ShortTag() != "!!str" && jsontext.Value(n.yaml.Value).IsValid():
		return append(out, n.yaml.Value...)
	default:
		return quote(out, n.text())
	}
}

// separate adds a comma, unless an object or array has just been opened.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}

func quote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // invalid UTF-8 is replaced
	return out
}
