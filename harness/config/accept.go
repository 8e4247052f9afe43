package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

// AddAccepts puts entries at the end of `accept` in the file at path. The rest stays as it was written.
func AddAccepts(path string, entries []reports.Accept) error {
	_, err := edit(path, "add the entries under `accept` by hand", func(d *document, _ *File) {
		list := valueOf(d.root, "accept")
		if list == nil || list.Kind != yaml.SequenceNode {
			list = &yaml.Node{Kind: yaml.SequenceNode}
		}
		list.Style = 0
		for _, entry := range nodeOf(entries).Content {
			entry.Style = yaml.FlowStyle
			list.Content = append(list.Content, entry)
		}
		d.set("accept", list)
	})
	return err
}

func checkAccept(a *reports.Accept) *yamlfile.Invalid {
	a.Invariant = strings.ToLower(a.Invariant)
	a.Code = event.Code(strings.ToLower(string(a.Code)))
	var names []string
	for _, invariant := range invariants.All() {
		names = append(names, invariant.Name)
	}
	switch {
	case a.Code == "" && (a.Invariant == "") == (a.Doubt == ""):
		return &yamlfile.Invalid{
			Key: "invariant", Problem: "give a code, or name either an invariant, or some words of a doubt",
		}
	case a.Invariant != "" && !slices.Contains(names, a.Invariant):
		problem := fmt.Sprintf("there is no invariant %q; `mishap list invariants` shows them", a.Invariant)
		return &yamlfile.Invalid{Key: "invariant", Problem: problem, Given: a.Invariant, Known: names}
	case slices.Contains(names, string(a.Code)):
		problem := fmt.Sprintf("%s is an invariant: write `invariant: %[1]s`, or give one of its codes", a.Code)
		return &yamlfile.Invalid{Key: "code", Problem: problem}
	case strings.TrimSpace(a.Reason) == "":
		return &yamlfile.Invalid{Key: "reason", Problem: "say why this is accepted"}
	case a.Code != "":
		return checkCode(a)
	}
	return nil
}

// checkCode refuses an entry that could never match.
func checkCode(a *reports.Accept) *yamlfile.Invalid {
	info, known := a.Code.Info()
	ofDoubt := info.Invariant == ""
	switch {
	case !known:
		var codes []string
		for _, info := range event.Codes() {
			codes = append(codes, string(info.Name))
		}
		problem := fmt.Sprintf("there is no code %q; `mishap list codes` shows them", a.Code)
		return &yamlfile.Invalid{Key: "code", Problem: problem, Given: string(a.Code), Known: codes}
	case a.Invariant != "" && a.Invariant != info.Invariant:
		return &yamlfile.Invalid{Key: "invariant", Problem: fmt.Sprintf("%s is no code of %s", a.Code, a.Invariant)}
	case ofDoubt && a.Cause != "":
		return &yamlfile.Invalid{Key: "cause", Problem: fmt.Sprintf("%s is a doubt, which has no cause", a.Code)}
	case !ofDoubt && a.Doubt != "":
		return &yamlfile.Invalid{Key: "doubt", Problem: fmt.Sprintf("%s is a finding, not a doubt", a.Code)}
	}
	return nil
}
