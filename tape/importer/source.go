package importer

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// A source is a cassette that is read whole, parsed as far as telling its format needs.
type source struct {
	data []byte
	tree node // set if it may be a cassette
}

var leniently = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// interactionStart matches the first line of an interaction in a YAML cassette.
var interactionStart = regexp.MustCompile(`(?m)^ {0,4}- (request|id):`)

func (r *recording) open(x *index) (*source, error) {
	data, err := x.file.bytes(0, x.file.Size())
	if err != nil {
		return nil, err
	}
	s := &source{data: data}
	switch text := bytes.TrimSpace(data); {
	case len(text) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(text, []byte(httprrMagic)):
	case text[0] != '{' && text[0] != '[':
		if s.tree, err = parseYAML(data); err != nil {
			return s, r.parseAllButLast(s, err)
		}
	case x.gaps > 0:
		return nil, fmt.Errorf("line %d: broken JSON (%w); export the file again", x.file.line(x.firstGap.at), x.firstGap.err)
	case first(gjson.Parse(scan.View(text)), "interactions", "http_interactions", "0.request").Exists():
		s.tree = node{jsonTree(jsontext.NewDecoder(bytes.NewBuffer(data), leniently...))}
	}
	return s, nil
}

// parseAllButLast saves a YAML cassette that was cut in its last interaction, or else returns the cause.
func (r *recording) parseAllButLast(s *source, cause error) (err error) {
	starts := interactionStart.FindAllIndex(s.data, -1)
	if len(starts) < 2 {
		return cause
	}
	last := starts[len(starts)-1][0]
	if s.tree, err = parseYAML(s.data[:last]); err != nil {
		return cause
	}
	r.lose(fmt.Sprintf("the last interaction, from line %d, which is cut short or damaged", s.line(last)))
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
