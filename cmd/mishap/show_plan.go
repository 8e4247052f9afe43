package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mishap-dev/mishap/fixtures/plan"
	"github.com/mishap-dev/mishap/harness/config"
	"github.com/mishap-dev/mishap/harness/standins"
	"github.com/mishap-dev/mishap/reports"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/classify"
	"github.com/mishap-dev/mishap/tape/event"
)

// showPlan prints the plan that `mishap run` would make of a tape in this folder.
func showPlan(cmd *cobra.Command, t *tape.Tape, full bool) error {
	file, err := config.Load(config.Name)
	if err != nil {
		return err
	}
	t.Header.Rules = file.RulesOver(t.Header.Rules)
	standIns, err := standins.FollowPlan(t)
	if err != nil {
		return err
	}
	outline := standIns.Outline()
	if wantsJSON(cmd) {
		return writeJSON(cmd.OutOrStdout(), outline)
	}
	p := planPrinter{full: full}
	p.outline(outline)
	_, err = io.WriteString(cmd.OutOrStdout(), p.String())
	return trouble(err)
}

type planPrinter struct {
	strings.Builder
	full, guessed bool
}

// line prints the parts that are not empty. They come from a tape, so they may hold anything.
func (p *planPrinter) line(depth int, parts ...string) {
	const longest = 80
	var shown []string
	for _, part := range parts {
		runes := []rune(strings.Join(strings.Fields(part), " "))
		if len(runes) > longest && !p.full {
			runes = append(runes[:longest-1], '…')
		}
		if len(runes) > 0 {
			shown = append(shown, reports.Printable(string(runes)))
		}
	}
	p.WriteString(strings.Repeat("  ", depth) + strings.Join(shown, " · ") + "\n")
}

func (p *planPrinter) outline(o plan.Outline) {
	for _, turn := range o.Turns {
		p.turn(turn)
		p.line(0)
	}
	if len(o.Requests) > 0 {
		p.line(0, "outside any tool call")
		p.requests(1, o.Requests)
		p.line(0)
	}
	p.line(0, "effects of a good run")
	for _, effect := range o.Effects {
		p.line(1, effect.Step, timesOf(effect.Times), onlyIf(effect.Turn > 0, fmt.Sprint("turn ", effect.Turn)))
	}
	if len(o.Effects) == 0 {
		p.line(1, "none")
	}
	if p.guessed {
		fmt.Fprintf(p, "\nAn inferred request may be another tool call's. "+
			"To settle it, send the call's id in the header %s.\n", classify.ParentHeader)
	}
}

func (p *planPrinter) turn(turn plan.TurnOutline) {
	title := fmt.Sprint("turn ", turn.Turn)
	switch turn.Aside {
	case event.Side:
		title = "side conversation"
	case event.Child:
		title = fmt.Sprintf("child agent of %s, in %s", turn.Parent, title)
	}
	p.line(0, title, turn.Message)
	for _, answer := range turn.Answers {
		p.line(1, answer.Step, onlyIf(answer.Text != "", "says "+answer.Text))
		p.requests(2, answer.Requests)
		for _, call := range answer.ToolCalls {
			arguments, _ := json.Marshal(call.Arguments) // it is a string or valid JSON
			p.line(2, "calls "+call.Name+" "+string(arguments), onlyIf(call.Ignored, "never answered"),
				onlyIf(len(call.Requests) == 0 && !call.Ignored, "makes no request"))
			p.requests(3, call.Requests)
		}
	}
}

func (p *planPrinter) requests(depth int, steps []plan.StepOutline) {
	for _, s := range steps {
		key := onlyIf(s.Class == event.Write, "no key")
		if s.Key != "" {
			key = "key " + s.Key + onlyIf(s.KeyIgnored, ", which the service ignores")
		}
		p.guessed = p.guessed || s.Match == event.Inferred
		p.line(depth, s.Step, string(s.Class), key,
			onlyIf(s.Effects > 0, "takes effect "+timesOf(s.Effects)), onlyIf(s.Undone, "is undone later"),
			onlyIf(len(s.Guards) > 0, "guarded by "+strings.Join(s.Guards, ", ")),
			onlyIf(s.Match != event.Unmatched, string(s.Match)))
	}
}

func timesOf(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}

func onlyIf(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}
