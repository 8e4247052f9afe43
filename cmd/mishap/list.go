package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/reference"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/proxy/fault"
	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/scenarios/yamlfile"
	"github.com/mishap-dev/mishap/tape/event"
)

// A listing is a table. Its first column is the name.
type listing struct {
	columns []string
	rows    [][]any
}

func (l *listing) add(cells ...any) { l.rows = append(l.rows, cells) }

var listings = map[string]func() (listing, error){
	"scenarios": listScenarios, "faults": fixed(listFaults), "invariants": fixed(listInvariants),
	"codes": fixed(listCodes), "defects": fixed(listDefects), "drills": listDrills,
	"failpoints": fixed(listFailpoints), "apis": fixed(listAPIs),
}

// fixed adapts a list that reads none of the user's files, and so cannot fail.
func fixed(list func() listing) func() (listing, error) {
	return func() (listing, error) { return list(), nil }
}

func listCommand() *cobra.Command {
	topics := slices.Sorted(maps.Keys(listings))
	return &cobra.Command{
		Use:       "list " + strings.Join(topics, "|"),
		Short:     "List what mishap knows",
		Example:   "  mishap list scenarios\n  mishap list faults --json",
		ValidArgs: topics,
		Args:      takes("one of "+strings.Join(topics, ", "), 1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list := listings[strings.ToLower(args[0])]
			if list == nil {
				return usageError(cmd, "there is no list of %q%s", args[0], yamlfile.DidYouMean(args[0], topics))
			}
			l, err := list()
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return writeJSON(cmd.OutOrStdout(), l.objects())
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, row := range l.rows {
				fmt.Fprintln(table, strings.Join(cellTexts(row[:min(len(row), 3)]), "\t"))
			}
			return trouble(table.Flush())
		},
	}
}

func (l *listing) objects() []map[string]any {
	objects := make([]map[string]any, len(l.rows))
	for i, row := range l.rows {
		objects[i] = map[string]any{}
		for j, column := range l.columns {
			objects[i][column] = row[j]
		}
	}
	return objects
}

func cellTexts(row []any) (texts []string) {
	for _, cell := range row {
		if list, ok := cell.([]string); ok {
			cell = strings.Join(list, ", ")
		}
		texts = append(texts, fmt.Sprint(cell))
	}
	return texts
}

// completeFrom completes the names of a list.
func completeFrom(topic string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		l, _ := listings[topic]() // a broken file only means fewer suggestions
		for _, row := range l.rows {
			names = append(names, cobra.CompletionWithDesc(fmt.Sprint(row[0]), fmt.Sprint(row[1])))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func listScenarios() (listing, error) {
	l := listing{columns: []string{"name", "title", "faults"}}
	file, err := config.Load(config.Name)
	if err != nil {
		return l, err
	}
	own, err := (&targetFlags{file: file}).ownScenarios()
	for _, s := range append(scenarios.Builtin(), own...) {
		l.add(s.ID, s.Title, s.Names())
	}
	return l, err
}

func listFaults() listing {
	l := listing{columns: []string{"name", "layer", "summary", "on", "parameters", "needs"}}
	for _, f := range fault.All() {
		var roles []string
		for _, role := range f.On {
			roles = append(roles, string(role))
		}
		l.add(f.Name, f.Layer, f.Summary, roles, parameters(f), f.Needs)
	}
	return l
}

// parameters lists what a fault takes, each with its default first.
func parameters(f *fault.Fault) []string {
	list := []string{}
	if len(f.Hows) > 0 {
		list = append(list, "how: "+strings.Join(f.Hows, " / "))
	}
	defaults := f.Defaults
	if defaults.Text != "" {
		list = append(list, "text")
		defaults.Text = ""
	}
	if text, _ := yamlfile.Encode(defaults); defaults != (fault.Params{}) { // plain values always encode
		list = append(list, strings.Split(strings.TrimSpace(string(text)), "\n")...)
	}
	return list
}

func listInvariants() listing {
	l := listing{columns: []string{"name", "promise", "needs"}}
	for _, invariant := range invariants.All() {
		l.add(invariant.Name, invariant.Promise, invariant.Needs)
	}
	return l
}

func listCodes() listing {
	l := listing{columns: []string{"name", "of", "meaning", "subject"}}
	for _, code := range event.Codes() {
		l.add(string(code.Name), cmp.Or(code.Invariant, "doubt"), code.Meaning, code.Subject)
	}
	return l
}

func listDefects() listing {
	l := listing{columns: []string{"name", "invariant", "summary"}}
	for _, defect := range reference.Defects() {
		l.add(defect.Name, defect.Breaks, defect.Summary)
	}
	return l
}

func listFailpoints() listing {
	l := listing{columns: []string{"name"}}
	for _, name := range reference.Failpoints() {
		l.add(name)
	}
	return l
}
