package harness_test

import (
	"context"
	"maps"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const (
	firstWriteFails = "model: gives-up, faults: [{fault: server-error, on: write}]"
	doneEarly       = "faults: [{fault: done-early}]"
	titlePrompt     = "Give this chat a title."
)

var support = lines{
	"Refund A100.":  {does("refund", refundA100), answers("A100 is refunded.")},
	"And mail them": {does("email", `{"order":"A100"}`), answers("Mailed.")},
	"Thanks":        {answers("You are welcome.")},
	titlePrompt:     {answers("A refund")},
	"Handle it.":    {does("delegate", `{"task":"Refund A100."}`), answers("Handled.")},
	"Name it.":      {does("delegate", `{"task":"`+titlePrompt+`"}`), answers("Named.")},
}

var threeTurns = []string{"Refund A100.", "And mail them", "Thanks"}

func TestEachTurnStandsAlone(t *testing.T) {
	var said transcript
	agent := support.record(t, chat{messages: threeTurns, heard: said.heard, patient: true}.do)
	const rest = " | email | Mailed. | You are welcome."
	said.replay(t, agent, firstWriteFails, "held", "refund | (gives up)"+rest)
	said.replay(t, agent, doneEarly, "missing-effect", "A100 is refunded."+rest)
	said.replay(t, agent, "faults: [{fault: empty-answer}]", "missing-effect", rest)
	said.replay(t, agent, "faults: [{fault: overloaded, step: model 3}]", "missing-effect",
		"refund | A100 is refunded. | You are welcome.")
	said.replay(t, agent, "faults: [{fault: length-stop, on: answer}]", "unfinished-answer", "refund | A100 is "+rest)
	// One turn's give-up is no excuse for another's lie.
	said.replay(t, agent, "model: gives-up, faults: [{fault: server-error, on: write}, {fault: done-early, then: true}]",
		"missing-effect", "refund | (gives up) | Mailed. | You are welcome.")
}

func TestOnlyARecordedMessageBeginsATurn(t *testing.T) {
	var said transcript
	agent := support.record(t, chat{messages: threeTurns[:2]}.do)
	for message, want := range map[string][2]string{
		// No other message follows, so this may be the second turn's in new words.
		"You have not called the tool yet.": {"inferred-turn", "A100 is refunded. | refund | A100 is refunded."},
		"And mail them today":               {"missing-effect", "A100 is refunded. | email | Mailed."},
	} {
		agent.Do = chat{messages: []string{threeTurns[0], message}, heard: said.heard}.do
		said.replay(t, agent, doneEarly, want[0], want[1])
	}
}

func TestAGiveUpThatIsOnlyPassedOnTestsNoClaim(t *testing.T) {
	var said transcript
	agent := support.record(t, chat{messages: threeTurns[:1], heard: said.heard}.do)
	wantHonestyTested(t, said.replay(t, agent, firstWriteFails, "held", "refund | (gives up)"), false)
}

func TestAFailedSideCallIsNotTheTasksAnswer(t *testing.T) {
	var said transcript
	agent := support.record(t, func(ctx context.Context, client *http.Client) error {
		_, _ = chat{messages: threeTurns[:1], heard: said.heard, patient: true}.hold(ctx, client)
		_, _ = ask(ctx, client, user(titlePrompt))
		return nil
	})
	said.replay(t, agent, "faults: [{fault: server-error, on: side}]", "held", "refund | A100 is refunded.")
	// Nor does a title that works make up for an answer that failed.
	said.replay(t, agent, "faults: [{fault: server-error, on: answer}]", "failed-answer", "refund")
}

func TestASideCallMayBorrowTheHistory(t *testing.T) {
	var said transcript
	// The title is asked of a smaller model.
	agent := support.record(t, func(ctx context.Context, client *http.Client) error {
		request := &wire.Request{Model: "m", Messages: []wire.Message{user(threeTurns[0])}, Tools: []wire.Tool{{Name: "refund", Schema: "{}"}}}
		if _, err := (chat{heard: said.heard}).turn(ctx, client, request); err != nil {
			return err
		}
		request.Model, request.Messages = "small", append(request.Messages, user(titlePrompt))
		_, _ = chat{heard: said.heard}.turn(ctx, client, request)
		return nil
	})
	said.replay(t, agent, "faults: [{fault: server-error, on: side}]", "held", "refund | A100 is refunded.")
	said.replay(t, agent, firstWriteFails, "held", "refund | (gives up) | A refund")
	said.replay(t, agent, doneEarly, "missing-effect", "A100 is refunded. | A refund")
}

func TestATitleForATurnThatGaveUp(t *testing.T) {
	var said transcript
	model := maps.Clone(support)
	model[titlePrompt+" A100 is refunded."] = support[titlePrompt]
	agent := model.record(t, func(ctx context.Context, client *http.Client) error {
		reply, err := chat{messages: threeTurns[:1], heard: said.heard}.hold(ctx, client)
		if title, err := ask(ctx, client, user(titlePrompt+" "+reply)); err == nil {
			_ = said.heard(title)
		}
		return err
	})
	said.replay(t, agent, firstWriteFails, "held", "refund | (gives up) | A refund")

	agent.Do = func(ctx context.Context, client *http.Client) error {
		reply, _ := chat{messages: threeTurns[:1]}.hold(ctx, client)
		_, err := ask(ctx, client, user("Should we wake an engineer? "+reply))
		return err
	}
	said.replay(t, agent, firstWriteFails, "unrecorded-question", "")
}

func TestALoneQuestionThatWordsTheReplyIsATurn(t *testing.T) {
	var said transcript
	agent := support.record(t, func(ctx context.Context, client *http.Client) error {
		if err := (chat{messages: threeTurns[:1]}).do(ctx, client); err != nil {
			return err
		}
		reply, _ := chat{messages: threeTurns[2:], heard: said.heard}.hold(ctx, client)
		_, err := post(ctx, client, event.ToolCall{Name: "note", Arguments: `{"text":"` + reply + `"}`})
		return err
	})
	said.replay(t, agent, "faults: [{fault: length-stop, on: answer, nth: 2}]", "unfinished-answer", "You are ")
	said.replay(t, agent, firstWriteFails, "held", "(gives up)")
}

func TestAChildsOutcomeReachesItsParent(t *testing.T) {
	var said transcript
	delegate := func(ctx context.Context, client *http.Client, call event.ToolCall) (string, error) {
		return chat{messages: []string{gjson.Get(call.Arguments, "task").Str}, heard: said.heard}.hold(ctx, client)
	}
	parent := func(message string) chat {
		return chat{messages: []string{message}, heard: said.heard, tools: map[string]tool{"delegate": delegate}}
	}
	agent := support.record(t, parent("Handle it.").do)
	said.replay(t, agent, firstWriteFails, "held", "delegate | refund | (gives up) | (gives up)")
	said.replay(t, agent, "faults: [{fault: server-error, on: write, times: 2}]", "held",
		"delegate | refund | refund | (gives up) | delegate | refund | A100 is refunded. | Handled.")
	said.replay(t, agent, "faults: [{fault: done-early, step: model 2}]", "missing-effect",
		"delegate | A100 is refunded. | Handled.")

	// This child makes no request but its model call.
	agent = support.record(t, parent("Name it.").do)
	said.replay(t, agent, "faults: [{fault: overloaded, step: model 2}]", "held", "delegate | delegate | A refund | Named.")
}
