package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/target/process"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/redact"
	"github.com/mishap-dev/mishap/tape/touch"
)

// A tapeSummary is what record and import print with --json.
type tapeSummary struct {
	*redact.Summary
	Lacks []string `json:"lacks"`
	// Doubts are about what the agent did that could not be captured.
	Doubts []event.Doubt `json:"doubts"`
}

func callsOnto(s *redact.Summary) string {
	return fmt.Sprintf("%d model and %d tool calls onto %s", s.ModelCalls, s.ToolCalls, s.Tape)
}

// printRedaction says what was kept off a new tape, and what its owner should look at before committing it.
func printRedaction(out io.Writer, s *redact.Summary) {
	var redacted, personal []string
	if len(s.Variables) > 0 {
		redacted = append(redacted, reports.Printable(strings.Join(s.Variables, ", ")))
	}
	for _, c := range s.Redacted {
		redacted = append(redacted, counted(c))
	}
	for _, c := range s.Personal {
		personal = append(personal, fmt.Sprintf("%s (first in #%d)", counted(c), c.First))
	}
	if len(redacted) == 0 {
		redacted = []string{"nothing, as no secret was found"}
	}
	fmt.Fprintln(out, "  Redacted:", strings.Join(redacted, "; "))
	if len(personal) == 0 {
		fmt.Fprintln(out, "  Personal data still on the tape: none that mishap recognises")
		return
	}
	fmt.Fprintln(out, "  Personal data still on the tape:", strings.Join(personal, "; "))
	fmt.Fprintf(out, "  Read it with `%s` before you commit it. Patterns under `redact` in %s hide more.\n",
		self("show", s.Tape, "--full"), config.Name)
}

// counted words a count, whose kind ends in its noun or has it before a preposition.
func counted(c redact.Count) string {
	if c.Count == 1 {
		return "1 " + c.Kind
	}
	noun, rest := c.Kind, ""
	for _, preposition := range []string{" in ", " of "} {
		if i := strings.Index(noun, preposition); i >= 0 {
			noun = c.Kind[:i]
			rest = c.Kind[i:]
		}
	}
	if strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return fmt.Sprintf("%d %ss%s", c.Count, noun, rest)
}

// printTouches says what a recorded agent did besides its calls.
func printTouches(out io.Writer, survey touch.Survey) {
	const most = 5
	if own := survey.Own; len(own) > most {
		survey.Own = append(own[:most:most], fmt.Sprintf("and %d more", len(own)-most))
	}
	if len(survey.Own) > 0 {
		fmt.Fprintln(out, "  Taken for the agent's own state and logs:", reports.Printable(strings.Join(survey.Own, ", ")))
	}
	for _, group := range survey.Programs {
		fmt.Fprintln(out, "  Watched as part of the agent:", reports.Printable(group.String()))
	}
	for _, group := range survey.Unseen {
		fmt.Fprintln(out, "  Not captured:", reports.Printable(group.String()))
	}
	if doubts := survey.Doubts(); len(doubts) > 0 {
		fmt.Fprintln(out, "  Runs are inconclusive until each is captured or accepted.", reports.Printable(doubts[0].Remedy))
	}
	if !process.Watches() {
		fmt.Fprintln(out, "  On this system mishap sees the agent's calls and its folder, but no other file or connection.")
	}
}

// printDatabases shows the guess at each table, and the line that offline runs need.
func printDatabases(out io.Writer, survey touch.Survey, file *config.File) {
	var effects, unsure, bookkeeping []string
	for _, table := range survey.Tables {
		switch {
		case table.Unread:
		case table.Unsure:
			unsure = append(unsure, table.Name)
		case table.Effects:
			effects = append(effects, table.Name)
		default:
			bookkeeping = append(bookkeeping, table.Name)
		}
	}
	list := func(label string, names []string) {
		if len(names) > 0 {
			fmt.Fprintf(out, "  %s [%s]\n", label, reports.Printable(strings.Join(names, ", ")))
		}
	}
	if len(effects)+len(unsure)+len(bookkeeping) > 0 {
		fmt.Fprintf(out, "mishap: a guess at each table and file that was written to. These keys correct it in %s:\n", config.Name)
	}
	list("effects:", effects)
	list("bookkeeping:", bookkeeping)
	list("# could be either, so say which:", unsure)
	unlisted := slices.DeleteFunc(slices.Clone(survey.Databases), func(variable string) bool {
		return slices.Contains(file.Databases, variable) || slices.Contains(file.Live, variable)
	})
	if len(unlisted) > 0 {
		fmt.Fprintf(out, "mishap: the agent used PostgreSQL. To give each offline run a private copy, add to %s:\n", config.Name)
		list("databases:", append(slices.Clone(file.Databases), unlisted...))
	}
}
