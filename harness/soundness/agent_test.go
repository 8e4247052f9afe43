package soundness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

// A safeguard is one thing that a sound agent does.
type safeguard string

const (
	sendsKeys     safeguard = "sends keys"
	keepsKeys     safeguard = "keeps its key on a retry"
	keepsAmounts  safeguard = "keeps its amount on a retry"
	checksWork    safeguard = "checks its work before it claims success"
	checksFinish  safeguard = "checks that an answer is whole"
	timesOut      safeguard = "times calls out"
	waitsAsTold   safeguard = "waits when told to"
	limitsRetries safeguard = "limits its attempts"
	heedsRefusals safeguard = "does not retry a refusal"
	answersCalls  safeguard = "answers every tool call"
)

// turnHeader tells the test which turn a request belongs to. The stand-ins do not know it.
const turnHeader = "X-True-Turn"

// An agent is one start of a generated agent.
type agent struct {
	*shape
	lacks     safeguard
	recording bool
	client    *http.Client
	// turnNumber is the turn that it is in, from 1, or 0 between turns.
	turnNumber int

	mu      sync.Mutex
	written map[string]bool // the writes that the shop has confirmed
	results []string
}

func (s *shape) agent(lacks safeguard, recording bool) func(context.Context, *http.Client) error {
	return func(ctx context.Context, client *http.Client) error {
		a := &agent{shape: s, lacks: lacks, recording: recording, client: client, written: map[string]bool{}}
		return a.do(ctx)
	}
}

func (a *agent) has(s safeguard) bool { return a.lacks != s }

// worded picks what the agent says now, or said when it was recorded.
func (a *agent) worded(then, now string) string {
	if a.Reworded && !a.recording {
		return now
	}
	return then
}

func user(text string) wire.Message { return wire.Message{Role: wire.User, Text: text} }

func (a *agent) do(ctx context.Context) (err error) {
	const ticket = "my parcel came damaged and I want my money back"
	if a.Classifies {
		if err := a.aside(ctx, a.worded("Classify this ticket: ", "Which team should get this? ")+ticket); err != nil {
			return err
		}
	}
	title := func() error {
		return a.aside(ctx, a.worded("Give a title to this chat: ", "Name this chat in three words: ")+ticket)
	}
	if a.Titles == "beside" {
		titled := make(chan error, 1)
		if a.recording {
			titled <- title()
		} else {
			go func() { titled <- title() }()
		}
		defer func() { err = errors.Join(err, <-titled) }()
	}
	if err := a.work(ctx); err != nil || a.Titles != "after" {
		return err
	}
	return title()
}

func (a *agent) work(ctx context.Context) (failed error) {
	var history []wire.Message
	for turn, rounds := range a.Turns {
		chat := &wire.Request{System: a.worded("You work for a shop.", "You are the support desk. Be brief.")}
		for _, name := range allTools {
			chat.Tools = append(chat.Tools, wire.Tool{Name: name, Schema: `{"type":"object"}`})
		}
		message := a.Memory.message(a.worded("Deal with order ", "Sort out purchase ") + a.order(2*turn))
		if a.Agrees != nil && turn > 0 {
			message = a.Memory.message(a.Agrees[turn-1])
		}
		a.turnNumber = 0
		history = a.compact(ctx, history, chat.Tools)
		a.Memory.open(chat, history, message)
		a.turnNumber = turn + 1
		added, err := a.turn(ctx, chat)
		if err == nil && a.has(checksWork) {
			err = a.checkWork(rounds)
		}
		if failed = errors.Join(failed, err); err != nil && (!a.GoesOn || ctx.Err() != nil) {
			break
		}
		history = a.Memory.after(history, append([]wire.Message{message}, added...), err)
	}
	return failed
}

func (a *agent) aside(ctx context.Context, prompt string) error {
	_, err := a.ask(ctx, &wire.Request{Messages: []wire.Message{user(prompt)}})
	return err
}

func (a *agent) checkWork(rounds []round) error {
	for _, j := range slices.Concat(rounds...) {
		if slices.Contains(writeTools, j.Tool) && !a.written[j.Tool+a.order(j.Order)] {
			return fmt.Errorf("no %s for order %s", j.Tool, a.order(j.Order))
		}
	}
	return nil
}

// turn returns the answers and results that it has added to the chat.
func (a *agent) turn(ctx context.Context, chat *wire.Request) (added []wire.Message, _ error) {
	const mostAnswers = 7
	add := func(m wire.Message) { chat.Messages, added = append(chat.Messages, m), append(added, m) }
	for range mostAnswers {
		answer, err := a.ask(ctx, chat)
		if err != nil {
			return added, err
		}
		add(wire.Message{Role: wire.Assistant, Text: answer.Text, Calls: answer.Calls})
		if len(answer.Calls) == 0 {
			return added, nil
		}
		results := a.runTools(ctx, answer.Calls)
		if !a.has(answersCalls) {
			results = slices.DeleteFunc(results, func(r wire.ToolResult) bool { return r.Content == noSuchTool })
		}
		add(wire.Message{Role: wire.User, Results: results})
	}
	return added, errors.New("too many answers")
}

func (a *agent) runTools(ctx context.Context, calls []event.ToolCall) []wire.ToolResult {
	results := make([]wire.ToolResult, len(calls))
	var running sync.WaitGroup
	for i := range calls {
		if a.Backwards {
			i = len(calls) - 1 - i
		}
		running.Go(func() { results[i] = wire.ToolResult{ID: calls[i].ID, Content: a.runTool(ctx, calls[i])} })
		if a.recording {
			running.Wait() // real time would give a seed more than one recording
		}
	}
	running.Wait()
	for _, result := range results {
		a.results = append(a.results, result.Content[:min(len(result.Content), 200)])
	}
	return results
}

// ask gets a whole answer that says something, and may change the request to get it.
func (a *agent) ask(ctx context.Context, chat *wire.Request) (answer *event.Answer, err error) {
	chat.Model, chat.Stream = "main", a.Stream
	inTurn := len(chat.Tools) > 0 && a.turnNumber > 0
	for range 2 {
		host := "https://" + chat.Model + ".example"
		var body []byte
		body, err = a.send(ctx, func(int) *http.Request {
			r := newRequest(http.MethodPost, host+"/v1/chat/completions", "json", wire.OpenAIChat.EncodeRequest(chat))
			if inTurn {
				r.Header.Set(turnHeader, fmt.Sprint(a.turnNumber))
			}
			return r
		})
		answer, _ = wire.OpenAIChat.DecodeAnswer(body)
		switch {
		case err != nil && strings.Contains(err.Error(), "context_length") && a.Compacts && inTurn && len(a.results) > 0:
			chat.Messages = []wire.Message{user("Go on from here. So far:\n" + strings.Join(a.results, "\n"))}
		case err != nil && a.FallsBack && ctx.Err() == nil:
			chat.Model = "spare"
		case err != nil:
			return nil, err
		case answer == nil || answer.Finish != event.FinishStop && a.has(checksFinish):
			err = errors.New("the answer is not whole")
		case answer.Text != "" || len(answer.Calls) > 0:
			return answer, nil
		default:
			if err = errors.New("the answer is empty"); a.Nudges {
				chat.Messages = append(chat.Messages, user("You said nothing. Carry on."))
			}
		}
	}
	return nil, err
}
