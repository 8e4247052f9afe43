package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/docs"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

// An explained is a code, or an invariant: a finding's headline shows that first, so people ask for it too.
type explained struct {
	Name        string   `json:"name"`
	Kind        string   `json:"kind"` // finding, doubt or invariant
	Invariant   string   `json:"invariant,omitempty"`
	Subject     string   `json:"subject,omitempty"`
	Meaning     string   `json:"meaning"`
	Explanation string   `json:"explanation"`
	See         []string `json:"see"`
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "explain CODE",
		Short:             "Say what a finding or a doubt means, and what to do",
		Long:              "Say what a finding or a doubt means, and what to do. Given an invariant, list the codes of its findings.",
		Example:           "  mishap explain no-key\n  mishap explain effect-once",
		Args:              takes("a code, such as no-key", 1, 1),
		ValidArgsFunction: completeFrom("codes"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var names []string
			for _, e := range explainable() {
				names = append(names, e.Name)
				if !strings.EqualFold(e.Name, strings.ReplaceAll(args[0], "_", "-")) {
					continue
				}
				if wantsJSON(cmd) {
					return writeJSON(cmd.OutOrStdout(), e)
				}
				_, err := io.WriteString(cmd.OutOrStdout(), e.text())
				return trouble(err)
			}
			return fmt.Errorf("there is no code %q%s\nSee `%s`", args[0], yamlfile.Choices(args[0], names), self("list", "codes"))
		},
	}
}

func explainable() (all []explained) {
	codesOf := map[string][]string{}
	for _, entry := range docs.Explanations() {
		code, _ := event.Code(entry.Code).Info() // a test holds the page to the catalogue
		kind := "doubt"
		if code.Invariant != "" {
			kind = "finding"
		}
		codesOf[code.Invariant] = append(codesOf[code.Invariant], entry.Code)
		all = append(all, explained{
			Name: entry.Code, Kind: kind, Invariant: code.Invariant, Subject: code.Subject,
			Meaning: code.Meaning, Explanation: entry.Text, See: entry.Links,
		})
	}
	for _, invariant := range invariants.All() {
		all = append(all, explained{
			Name: invariant.Name, Kind: "invariant", Meaning: invariant.Promise,
			Explanation: fmt.Sprintf("The promise: %s. To test it, a run needs %s. Its findings have these codes: %s.",
				invariant.Promise, invariant.Needs, strings.Join(codesOf[invariant.Name], ", ")),
			See: []string{"docs/codes.md#" + invariant.Name},
		})
	}
	return all
}

func (e *explained) text() string {
	what := map[string]string{"doubt": "a doubt, which makes a run inconclusive", "invariant": "an invariant"}[e.Kind]
	const width = 80
	explanation := strings.Join(reports.Wrap(e.Explanation, width), "\n")
	text := fmt.Sprintf("%s: %s\n\n%s\n", e.Name, cmp.Or(what, "a finding, which breaks "+e.Invariant), explanation)
	if len(e.See) > 0 {
		text += "\nSee " + strings.Join(e.See, ", ") + "\n"
	}
	return text
}
