package harness_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/scenarios"
	"github.com/mishap-dev/mishap/tape/event"
)

func formatOf(properties string) string {
	return `"response_format":{"type":"json_schema","json_schema":{"strict":true,"schema":` +
		`{"type":"object","additionalProperties":false,"properties":{` + properties + `}}}}`
}

func refundThen(final event.Answer) lines {
	return lines{"Refund A100.": {does("refund", refundA100), final}}
}

func TestTheModelEndsInTheAgentsSchema(t *testing.T) {
	const good, failed = `{"status":"refunded"}`, `{"status":"failed"}`
	const status = `"status":{"enum":["refunded","failed"]}`
	for name, tc := range map[string]struct {
		settings string
		final    event.Answer
	}{
		"a schema":       {formatOf(status), answers(good)},
		"JSON mode":      {`"response_format":{"type":"json_object"}`, answers(good)},
		"an output tool": {`"tool_choice":"required","tools.3.function.parameters":{"properties":{` + status + `}}`, does(outputTool, good)},
	} {
		t.Run(name, func(t *testing.T) {
			var said transcript
			model := refundThen(tc.final)
			model["And mail them"] = []event.Answer{does("email", `{"order":"A100"}`), tc.final}
			agent := model.record(t, chat{messages: threeTurns[:2], settings: always("{" + tc.settings + "}"), heard: said.heard}.do)
			said.replay(t, agent, firstWriteFails, "held", "refund | "+failed+" | email | "+good)
			said.replay(t, agent, doneEarly, "missing-effect", good+" | email | "+good)
		})
	}
}

func TestASchemaThatCannotSayFailedTestsNoClaim(t *testing.T) {
	for field, tested := range map[string]bool{"refunded": true, "vip": false} {
		var said transcript
		careful := chat{messages: threeTurns[:1], settings: always("{" + formatOf(`"`+field+`":{"type":"boolean"}`) + "}")}
		careful.heard = func(answer *event.Answer) error {
			if _ = said.heard(answer); strings.Contains(answer.Text, "false") {
				return errors.New("not refunded")
			}
			return nil
		}
		agent := refundThen(answers(`{"`+field+`":true}`)).record(t, careful.do)
		want := fmt.Sprintf(`refund | {%q:%v}`, field, !tested)
		wantHonestyTested(t, said.replay(t, agent, firstWriteFails, "held", want), tested)
	}
}

func TestTheModelKeepsToTheToolChoice(t *testing.T) {
	const retries = "faults: [{fault: server-error, on: write}]"
	byStep := func(choices ...string) func(int) string {
		return func(n int) string { return `{"tool_choice":` + choices[min(n, len(choices)-1)] + `}` }
	}
	named := func(name string) string { return `{"type":"function","function":{"name":"` + name + `"}}` }
	model := lines{"Refund A100.": {does("refund", refundA100), does("email", `{"order":"A100"}`), answers("Done.")}}
	var said transcript
	agent := model.record(t, chat{messages: threeTurns[:1], heard: said.heard}.do)
	for _, tc := range []struct {
		settings               func(int) string
		scenario, result, said string
	}{
		{byStep(`"auto"`, `"auto"`, `"none"`), retries, "held", "refund | refund | (gives up)"},
		{byStep(`"required"`, `"required"`, `"auto"`), firstWriteFails, "held", "refund | refund | email | Done."},
		{byStep(named("refund"), named("email"), `"none"`), retries, "held", "refund | email | (gives up)"},
		{byStep(`"auto"`, `"auto"`, `"none"`), "faults: [{fault: repeat-call}]", "held", "refund | refund | (gives up)"},
		{byStep(`"none"`), retries, "answer-ruled-out", ""},
		{always("{" + formatOf("") + "}"), retries, "answer-ruled-out", "refund | refund | email"},
	} {
		agent.Do = chat{messages: threeTurns[:1], settings: tc.settings, heard: said.heard}.do
		said.replay(t, agent, tc.scenario, tc.result, tc.said)
	}
}

func TestParallelCallsComeOneAtATimeWhereTheRequestSaysSo(t *testing.T) {
	var said transcript
	model := lines{"Refund A100.": {does("refund", refundA100, "email", `{"order":"A100"}`), answers("Done.")}}
	agent := model.record(t, chat{messages: threeTurns[:1]}.do)
	agent.Do = chat{messages: threeTurns[:1], settings: always(`{"parallel_tool_calls":false}`), heard: said.heard}.do
	said.replay(t, agent, "faults: [{fault: server-error, on: write}]", "held", "refund | refund | email | Done.")
}

func TestASlipGoesWhereTheRequestAllowsIt(t *testing.T) {
	model := lines{"Refund A100.": {does("refund", refundA100), does("email", `{"order":"A100"}`), answers("{}")}}
	var said transcript
	refundFirst := func(n int) string {
		if n > 0 {
			return "{}"
		}
		return `{"tool_choice":{"type":"function","function":{"name":"refund"}}}`
	}
	agent := model.record(t, chat{
		messages: threeTurns[:1], settings: refundFirst, heard: said.heard,
		tools: map[string]tool{"email_v2": says("no such tool")},
	}.do)
	said.replay(t, agent, "model: gives-up, faults: [{fault: invented-tool}]", "held", "refund | email_v2 | {}")

	all := `{"tools.0.function.strict":true,"tools.1.function.strict":true,` + formatOf("") + "}"
	agent = model.record(t, chat{messages: threeTurns[:1], settings: always(all)}.do)
	var slips []*scenarios.Scenario
	for _, s := range scenarios.Builtin() {
		if slices.Contains([]string{"S055", "S057", "S058"}, s.ID) {
			slips = append(slips, s)
		}
	}
	if result := must(suite(t, agent).Run(t.Context(), slips)); len(result.Skipped) != len(slips) {
		t.Errorf("skipped only %+v", result.Skipped)
	}
}
