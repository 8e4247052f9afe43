// Package yamlfile reads and writes the YAML files that people edit. It goes by
// json tags, forgives letter case and spacing, never ignores a key, and names
// the line of every mistake.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Version is the newest format of these files. One that states none has the first.
const Version = 1

// Limits on one file, far above what a person writes.
const (
	maxBytes = 4 << 20
	maxNodes = 500_000 // with aliases expanded
	maxDepth = 64
)

// An Error is a mistake at a place in a file.
type Error struct {
	File    string
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Problem) }

// Invalid is what a [Check] finds wrong with one key.
type Invalid struct {
	Key     string
	Problem string
	// Given and Known, if set, produce a "did you mean".
	Given string
	Known []string
}

// A Check is shown a pointer to each struct once it has been read.
type Check func(value any) *Invalid

// Read loads a file for [Decode], within the size limit.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

// Decode reads one document into the struct that into points to. Name is used in errors.
func Decode(name string, data []byte, into any, check Check) error {
	if len(data) > maxBytes {
		return &Error{name, 1, fmt.Sprintf("the file is over the limit of %d MB; is it the right one?", maxBytes>>20)}
	}
	parser := yaml.NewDecoder(bytes.NewReader(data))
	var document yaml.Node
	if err := parser.Decode(&document); errors.Is(err, io.EOF) {
		return &Error{name, 1, "the file is empty; fill it in or remove it"}
	} else if err != nil {
		return syntaxError(name, data, err)
	}
	for {
		var another yaml.Node
		if err := parser.Decode(&another); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return syntaxError(name, data, err)
		}
		if another.Content[0].Tag != nullTag {
			return &Error{name, another.Line, "a second document begins here; keep one in each file"}
		}
	}
	d := decoder{file: name, check: check}
	if err := d.measure(document.Content[0], 0); err != nil {
		return err
	}
	if err := d.checkVersion(document.Content[0]); err != nil {
		return err
	}
	return d.decode(document.Content[0], reflect.ValueOf(into).Elem(), "the file")
}

// checkVersion comes first, because a newer file may have keys that would look misspelt.
func (d *decoder) checkVersion(root *yaml.Node) error {
	if key, value := child(root, "version"); key != nil {
		if version, _ := strconv.Atoi(value.Value); version > Version {
			return d.errorf(key, "version: this mishap reads up to version %d; upgrade it", Version)
		}
	}
	return nil
}

func syntaxError(name string, data []byte, err error) error {
	line, problem := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(problem); match != nil {
		line, _ = strconv.Atoi(match[1])
		problem = match[2]
	}
	if tab := regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`).FindIndex(data); tab != nil {
		line = 1 + bytes.Count(data[:tab[0]], []byte("\n"))
		return &Error{name, line, "this line is indented with a tab, which YAML forbids; use spaces"}
	}
	const remedy = "; check the indentation, and quote text that holds : # * or {"
	return &Error{name, line, "this is not valid YAML: " + problem + remedy}
}
