package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
)

// Create writes a first file for a recording, and never over an existing one.
func Create(path string, made Recording, via []string, recording *tape.Tape) error {
	head, err := yamlfile.Encode(struct {
		Version int      `json:"version"`
		Command []string `json:"command"`
		Submit  string   `json:"submit,omitzero"`
		Tape    string   `json:"tape"`
		Via     []string `json:"via,omitzero"`
	}{yamlfile.Version, made.Command, made.Submit, made.Tape, via})
	if err != nil {
		return err
	}
	text := bytes.NewBufferString("# What `mishap run` and `mishap sweep` test. `mishap help config` lists every key.\n")
	text.Write(head)
	if tools := guessTools(recording); len(tools) > 0 {
		list, err := yamlfile.Encode(map[string]any{"tools": tools})
		if err != nil {
			return err
		}
		text.WriteString("\n# A guess at each tool. A write takes effect each time it arrives, unless it has a key\n" +
			"# that was seen before. Correct the class (read, idempotent, write) where that is wrong.\n")
		text.Write(list)
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	_, err = file.Write(text.Bytes())
	return errors.Join(err, file.Close())
}

func guessTools(recording *tape.Tape) (tools []tape.Tool) {
	add := func(r *event.Request) {
		known := slices.ContainsFunc(tools, func(t tape.Tool) bool { return t.Name == r.Name })
		if !known && r.Peer == event.Tool && r.Class != event.Protocol && r.Class != event.Listen {
			tools = append(tools, tape.Tool{Name: r.Name, Class: r.Class})
		}
	}
	// That a stream was only listened to, or that a call went to the model's provider, may show only later.
	inHindsight := classify.Redescribe(recording.Events, recording.Header.Rules)
	for i, x := range event.Exchanges(recording.Events) {
		if class := inHindsight[i].Request.Class; class != event.Listen && class != event.Protocol {
			add(x.Request)
		}
		for _, hosted := range inHindsight[i].Hosted {
			add(hosted)
		}
	}
	return tools
}
