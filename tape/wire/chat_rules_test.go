package wire_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func TestOpenAIsRulesForAChat(t *testing.T) {
	messages := map[string]string{
		"user": `{"role":"user","content":"hi"}`, "note": `{"role":"system","content":"hi"}`,
		"calls": `{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":{"name":"f"}},{"id":"b","function":{"name":"f"}}]}`,
		"a":     `{"role":"tool","tool_call_id":"a","content":"ok"}`, "b": `{"role":"tool","tool_call_id":"b","content":"ok"}`,
		"blank": `{"role":"assistant","content":""}`, "null": `{"role":"assistant","content":null}`,
		"refusal": `{"role":"assistant","content":null,"refusal":"no"}`, "none": `{"role":"assistant","content":"hi","tool_calls":[]}`,
	}
	for script, want := range map[string]event.Code{
		"user calls b a user": "", "user calls a b calls a b": "", "user blank user": "", "user refusal user": "",
		"user calls a user b": event.CodeResultMisplaced, "user calls note a b": event.CodeResultMisplaced,
		"user calls a user": event.CodeResultMissing, "user a": event.CodeResultUnasked,
		"user null user": event.CodeMessageEmpty, "user none user": event.CodeMessageEmpty,
	} {
		var list []string
		for word := range strings.FieldsSeq(script) {
			list = append(list, messages[word])
		}
		request := recognize(t, "/chat/completions", `{"messages":[`+strings.Join(list, ",")+`]}`)
		var got event.Code
		for _, flaw := range request.History().Flaws() {
			if response, refused := request.Refuse(flaw); refused && response.Status == 400 {
				got = flaw.Code
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestAnOlderFunctionCallComesBackAsOne(t *testing.T) {
	const recorded = `{"choices":[{"message":{"function_call":{"name":"refund","arguments":"{\"order\":\"A100\"}"}}}]}`
	for _, f := range forms[:2] {
		request := recognize(t, f.url, f.body)
		decoded, _ := request.Codec.DecodeAnswer([]byte(recorded))
		answer := withIDs(request, *decoded, 1)
		request.Fit(answer)
		body := bodyOf(encode(t, request, answer))
		again, _ := request.Codec.DecodeAnswer(body)
		equal(t, decoded.Calls, answer.Calls)
		equal(t, decoded.Calls, again.Calls)
		equal(t, false, strings.Contains(string(body), "tool_calls"))
	}
}

func TestOpenAIsNewerQuotaCodesNeedNoType(t *testing.T) {
	for code, want := range map[string]wire.Problem{
		"credit_balance_exhausted": wire.QuotaExhausted, "project_spend_limit_exceeded": wire.QuotaExhausted,
		"organization_usage_limit_exceeded": wire.QuotaExhausted, "slow_down": wire.RateLimited,
	} {
		equal(t, want, wire.DecodeFailure(429, nil, []byte(`{"error":{"code":"`+code+`"}}`), time.Time{}).Problem)
	}
}
