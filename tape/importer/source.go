package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A source is a file, parsed as far as telling its format needs.
type source struct {
	data []byte
	json []gjson.Result // its values, if it is JSON or JSON Lines
	tree node           // set if it may be a cassette
}

func open(data []byte) (*source, error) {
	if len(data) > MaxSize {
		return nil, errLargeFile
	}
	var err error
	if encoding := sniff(data); encoding != "" {
		if data, err = expand(encoding, data, MaxSize); err != nil {
			return nil, fmt.Errorf("unpacking the file (%s, at most %d MiB): %w", encoding, MaxSize>>20, err)
		}
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, err
	}
	s := &source{data: data}
	switch text := bytes.TrimSpace(data); {
	case len(text) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(text, []byte(httprrMagic)):
	case text[0] == '{' || text[0] == '[':
		err = s.parseJSON()
	default:
		s.tree, err = parseYAML(data)
	}
	return s, err
}

func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
}

func (s *source) parseJSON() error {
	for decoder := newDecoder(s.data); ; {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return fmt.Errorf("line %d: broken JSON (%w); export the file again",
				s.line(int(syntax.ByteOffset)), syntax.Err)
		} else if err != nil {
			return err
		}
		s.json = append(s.json, gjson.Parse(string(value)))
	}
	if first(s.json[0], "interactions", "http_interactions", "0.request").Exists() {
		s.tree = node{jsonTree(newDecoder(s.data))}
	}
	return nil
}

// line returns the number of the line that holds a byte.
func (s *source) line(offset int) int {
	return 1 + bytes.Count(s.data[:min(offset, len(s.data))], []byte("\n"))
}

// first returns the first of several members that is there and not null.
func first(json gjson.Result, paths ...string) gjson.Result {
	if json.Type != gjson.JSON {
		return gjson.Result{}
	}
	for _, path := range paths {
		if value := json.Get(path); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
