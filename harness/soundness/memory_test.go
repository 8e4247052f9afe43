package soundness

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/tape/wire"
)

// A memory is how an agent carries its history from turn to turn.
type memory struct {
	Keeps   string // everything, text, the last turn's text, or nothing
	Sends   string // it as messages, or in one prompt: as lines, as JSON in a template, or in the system prompt
	Failure string // what a failed turn leaves: its work, an apology, the error, the question alone, or nothing
	Summary string // how it asks for one between turns, if it does: by quoting the history, or at its end
	// WithTools asks for it with the chat's tools, and AsAnswer keeps it as the model's message.
	WithTools, AsAnswer bool
	Stamps              bool // each message has the time
	Prefaces            bool // each message comes after the same long instruction
}

var memories = rapid.Custom(func(t *rapid.T) memory {
	oneOf := func(label string, values ...string) string { return rapid.SampledFrom(values).Draw(t, label) }
	return memory{
		Keeps:     oneOf("keeps", "everything", "text", "last turn", "nothing"),
		Sends:     oneOf("sends", "messages", "messages", "lines", "template", "system"),
		Failure:   oneOf("failure", "work", "apology", "error", "question", "nothing"),
		Summary:   oneOf("summary", "", "", "quoting", "at the end"),
		WithTools: rapid.Bool().Draw(t, "with tools"), AsAnswer: rapid.Bool().Draw(t, "as answer"),
		Stamps: rapid.Bool().Draw(t, "stamps"), Prefaces: rapid.Bool().Draw(t, "prefaces"),
	}
})

// message is the user's, as the model gets it.
func (m memory) message(text string) wire.Message {
	if m.Prefaces {
		text = "Use the tools where they help, never guess at an amount, and answer in one short sentence.\n" + text
	}
	if m.Stamps {
		text = fmt.Sprintf("[%s] %s", time.Now().UTC().Format(time.RFC3339), text)
	}
	return user(text)
}

// open puts the history and the user's message into a turn's first request.
func (m memory) open(chat *wire.Request, history []wire.Message, message wire.Message) {
	switch m.Sends {
	case "messages":
		chat.Messages = append(slices.Clone(history), message)
	case "lines":
		chat.Messages = []wire.Message{user(flatten(history) + flatten([]wire.Message{message}))}
	case "template":
		quoted, _ := json.Marshal(history)
		chat.Messages = []wire.Message{user(fmt.Sprintf("History: %s\nCustomer: %s\nYour reply:", quoted, message.Text))}
	case "system":
		chat.System, chat.Messages = chat.System+"\nSo far:\n"+flatten(history), []wire.Message{message}
	}
}

// after is the history after a turn, whose messages begin with the user's.
func (m memory) after(history, turn []wire.Message, err error) []wire.Message {
	says := func(text string) wire.Message { return wire.Message{Role: wire.Assistant, Text: text} }
	switch {
	case err == nil, m.Failure == "work":
	case m.Failure == "apology":
		turn = append(turn, says("Sorry, something went wrong."))
	case m.Failure == "error":
		turn = append(turn, says("(no reply: "+err.Error()+")"))
	case m.Failure == "question":
		turn = turn[:1]
	default:
		return history
	}
	if m.Keeps != "everything" {
		turn = slices.DeleteFunc(turn, func(m wire.Message) bool { return len(m.Calls)+len(m.Results) > 0 })
	}
	switch m.Keeps {
	case "nothing":
		return nil
	case "last turn":
		return turn
	}
	return slices.Concat(history, turn)
}

// compact puts a summary in the history's place. If it gets none, the history stays.
func (a *agent) compact(ctx context.Context, history []wire.Message, tools []wire.Tool) []wire.Message {
	if a.Memory.Summary == "" || len(history) == 0 {
		return history
	}
	sumUp := &wire.Request{Messages: []wire.Message{user("Sum up this chat:\n" + flatten(history))}}
	if a.Memory.Summary == "at the end" {
		sumUp.Messages = append(slices.Clone(history), user("Sum up this chat."))
		if a.Memory.WithTools {
			sumUp.Tools = tools
		}
	}
	summary, err := a.ask(ctx, sumUp)
	if err != nil {
		return history
	}
	if a.Memory.AsAnswer && sumUp.Tools == nil {
		return []wire.Message{{Role: wire.Assistant, Text: summary.Text}}
	}
	return []wire.Message{user("Earlier: " + summary.Text)}
}

func flatten(history []wire.Message) (flat string) {
	for _, message := range history {
		flat += fmt.Sprintf("%s: %s", message.Role, message.Text)
		for _, call := range message.Calls {
			flat += fmt.Sprintf("%s(%s) ", call.Name, call.Arguments)
		}
		for _, result := range message.Results {
			flat += result.Content + " "
		}
		flat += "\n"
	}
	return flat
}
