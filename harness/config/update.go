package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
)

// Lists reports whether the file runs the tape at path, or has no tape yet.
func (f *File) Lists(path string) bool {
	return f.Tape == "" && len(f.Tapes) == 0 || samePath(f.Tape, path) || f.further(path) >= 0
}

// CommandFor returns the command that the file runs on the tape at path.
func (f *File) CommandFor(path string) []string {
	if i := f.further(path); i >= 0 && len(f.Tapes[i].Command) > 0 {
		return f.Tapes[i].Command
	}
	return f.Command
}

// SubmitFor returns the line that gives a worker the task of the tape at path.
func (f *File) SubmitFor(path string) string {
	if i := f.further(path); i >= 0 {
		return cmp.Or(f.Tapes[i].Submit, f.Submit)
	}
	return f.Submit
}

// further returns the place of a tape under `tapes`, or -1.
func (f *File) further(path string) int {
	return slices.IndexFunc(f.Tapes, func(r Recording) bool { return samePath(r.Tape, path) })
}

func samePath(a, b string) bool {
	first, errA := filepath.Abs(a)
	second, errB := filepath.Abs(b)
	return a != "" && errA == nil && errB == nil && first == second
}

// Update brings the file at path in step with a new recording of a tape that it
// [File.Lists], and returns the keys that it changed. The rest stays as it was written.
func Update(path string, made Recording, via []string, recording *tape.Tape) (changed []string, err error) {
	return edit(path, "correct its command by hand", func(d *document, f *File) {
		d.updateCommand(f, made.Tape, made.Command)
		d.updateSubmit(f, made)
		if len(f.Tapes) > 0 && len(via) > 0 { // the other tapes may need theirs
			via = append(slices.Clone(f.Via), slices.DeleteFunc(slices.Clone(via), func(v string) bool {
				return slices.Contains(f.Via, v)
			})...)
		}
		if len(via) > 0 && !slices.Equal(via, f.Via) {
			d.set("via", nodeOf(via))
		}
		d.updateTools(f, recording)
	})
}

// edit saves a change to the file at path if the result is valid, and returns the keys that changed.
func edit(path, remedy string, change func(*document, *File)) (changed []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := Parse(path, data)
	if err != nil {
		return nil, err
	}
	d, err := parseDocument(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if change(d, f); len(d.changed) == 0 {
		return nil, nil
	}
	text, err := d.text()
	if err == nil {
		_, err = Parse(path, text)
	}
	if err == nil {
		err = replaceFile(path, text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot update %s: %w; %s", path, err, remedy)
	}
	return d.changed, nil
}

func (d *document) updateCommand(f *File, tapePath string, command []string) {
	entries := valueOf(d.root, "tapes")
	if i := f.further(tapePath); i >= 0 && !samePath(f.Tape, tapePath) {
		if !slices.Equal(f.CommandFor(tapePath), command) {
			put(entries.Content[i], "command", nodeOf(command))
			d.set("tapes", entries)
		}
		return
	}
	if !slices.Equal(f.Command, command) {
		for i, other := range f.Tapes {
			if len(other.Command) == 0 && len(f.Command) > 0 { // it was recorded with the old command
				put(entries.Content[i], "command", nodeOf(f.Command))
				d.set("tapes", entries)
			}
		}
		d.set("command", nodeOf(command))
	}
	if f.Tape == "" {
		d.set("tape", nodeOf(tapePath))
	}
}

func (d *document) updateSubmit(f *File, made Recording) {
	if made.Submit == "" || made.Submit == f.SubmitFor(made.Tape) {
		return
	}
	entries := valueOf(d.root, "tapes")
	if i := f.further(made.Tape); i >= 0 && !samePath(f.Tape, made.Tape) {
		put(entries.Content[i], "submit", nodeOf(made.Submit))
		d.set("tapes", entries)
		return
	}
	for i, other := range f.Tapes {
		if other.Submit == "" && f.Submit != "" { // it was recorded with the old line
			put(entries.Content[i], "submit", nodeOf(f.Submit))
			d.set("tapes", entries)
		}
	}
	d.set("submit", nodeOf(made.Submit))
}

// updateTools adds a guess at each new tool, and drops the entries that say no more than the class of one that is gone.
func (d *document) updateTools(f *File, recording *tape.Tape) {
	called := map[string]bool{}
	unlisted := &tape.Tape{}
	for _, e := range recording.Events {
		if e.Request == nil {
			continue
		}
		if rule := f.Tool(e.Request); rule != nil {
			called[rule.Name] = true
		} else {
			unlisted.Events = append(unlisted.Events, e)
		}
	}
	list := valueOf(d.root, "tools")
	if list == nil || list.Kind != yaml.SequenceNode {
		list = &yaml.Node{Kind: yaml.SequenceNode}
	}
	var kept []*yaml.Node
	for i, entry := range list.Content {
		tool := f.Tools[i]
		isGuess := reflect.DeepEqual(tool, tape.Tool{Name: tool.Name, Class: tool.Class})
		isNamed := slices.ContainsFunc(f.Tools, func(t tape.Tool) bool {
			return t.Undoes == tool.Name || t.Reflects == tool.Name
		})
		if called[tool.Name] || !isGuess || isNamed || len(f.Tapes) > 0 {
			kept = append(kept, entry)
		}
	}
	added := guessTools(unlisted)
	if len(added) > 0 || len(kept) < len(list.Content) {
		list.Content = append(kept, nodeOf(added).Content...)
		d.set("tools", list)
	}
}

func nodeOf(value any) *yaml.Node {
	text, _ := yamlfile.Encode(value) // strings and tools always encode
	var parsed yaml.Node
	_ = yaml.Unmarshal(text, &parsed)
	return parsed.Content[0]
}

// replaceFile leaves the old text in place if the new cannot be written.
func replaceFile(path string, text []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	fresh := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err = os.WriteFile(fresh, text, info.Mode().Perm()); err == nil {
		err = os.Rename(fresh, path)
	}
	if err != nil {
		_ = os.Remove(fresh) // err is the cause
	}
	return err
}
