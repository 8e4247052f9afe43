package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

func answers() *rapid.Generator[event.Answer] {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{said, "data: [DONE]\n\n", "$ $", `\u0041`}))
	call := rapid.Custom(func(t *rapid.T) event.ToolCall {
		arguments, _ := json.Marshal(rapid.MapOfN(text, text, 0, 3).Draw(t, "arguments"))
		return event.ToolCall{Name: rapid.SampledFrom([]string{"refund", "email"}).Draw(t, "name"), Arguments: string(arguments)}
	})
	return rapid.Custom(func(t *rapid.T) event.Answer {
		return event.Answer{
			Finish: rapid.SampledFrom([]event.Finish{event.FinishStop, event.FinishLength, event.FinishFiltered}).Draw(t, "finish"),
			Text:   text.Draw(t, "text"), Calls: rapid.SliceOfN(call, 0, 3).Draw(t, "calls"),
			Input: rapid.IntRange(0, 1e6).Draw(t, "input"), Output: rapid.IntRange(0, 1e6).Draw(t, "output"),
		}
	})
}

// drawAnswer makes an answer that the request's wire can carry.
func drawAnswer(t *rapid.T, request *wire.Request) *event.Answer {
	answer := withIDs(request, answers().Draw(t, "answer"), 1)
	name := request.Codec.Name()
	if name == "gemini-interactions" && answer.Finish == event.FinishFiltered {
		answer.Finish = event.FinishPaused
	}
	if strings.HasPrefix(name, "openai") {
		return answer
	}
	thoughts := []event.Thought{{Text: said, Signature: "c2ln"}, {Signature: "bm8gdGV4dA=="}, {Signature: "aGlk", Redacted: true}}
	most := map[string]int{"gemini": 1, "gemini-interactions": 2, "anthropic": 3, "bedrock": 3}[name]
	answer.Reasoning = thoughts[:rapid.IntRange(0, most).Draw(t, "thoughts")]
	return answer
}

// idOf is the id that an answer should come back with. Converse has none.
func idOf(request *wire.Request, sent, got *event.Answer) string {
	if request.Codec.Name() == "bedrock" && got.ID == "" {
		return ""
	}
	return sent.ID
}

func eachForm(t *testing.T, property func(*rapid.T, *wire.Request)) {
	for _, f := range forms {
		t.Run(f.name, rapid.MakeCheck(func(t *rapid.T) { property(t, recognize(t, f.url, f.body)) }))
	}
}

// Wherever the bytes so far end, they decode to a beginning of the answer, and
// to a finished one only when all its content is there.
func TestRoundTripAtAnyChunking(t *testing.T) {
	eachForm(t, func(t *rapid.T, request *wire.Request) {
		want := drawAnswer(t, request)
		body := bodyOf(encode(t, request, want))
		whole, _ := request.Codec.DecodeAnswer(body)
		want.ID = idOf(request, want, whole)
		equal(t, want, whole)
		for _, end := range rapid.SliceOfN(rapid.IntRange(0, len(body)), 8, 8).Draw(t, "ends") {
			got, ok := request.Codec.DecodeAnswer(body[:end])
			if !ok {
				continue
			}
			if !strings.HasPrefix(want.Text, got.Text) || len(got.Calls) > len(want.Calls) {
				t.Fatalf("%q gave %+v", body[:end], got)
			}
			for i, call := range got.Calls {
				if !strings.HasPrefix(want.Calls[i].Arguments, call.Arguments) {
					t.Fatalf("%q gave %+v", body[:end], got)
				}
			}
			if got.Finish != event.Unfinished {
				got.Input, got.Output = want.Input, want.Output
				equal(t, want, got)
			}
		}
	})
}

func TestSpoiledAnswersRoundTripOrAreInexpressible(t *testing.T) {
	eachForm(t, func(t *rapid.T, request *wire.Request) {
		want := withIDs(request, answers().Draw(t, "answer"), 1)
		want.Finish = rapid.SampledFrom([]event.Finish{event.Unfinished, event.FinishError, event.FinishLength, event.FinishStop}).Draw(t, "finish")
		want.Input, want.Output = 0, 0
		broken := len(want.Calls) > 0 && rapid.Bool().Draw(t, "broken")
		if broken {
			want.Calls[len(want.Calls)-1].Arguments = `{"order":"A100","amount":4`
		}
		name, cut := request.Codec.Name(), want.Finish == event.Unfinished || want.Finish == event.FinishError
		parsed := broken && (name == "gemini" || !request.Stream && !strings.HasPrefix(name, "openai"))
		response, err := request.Codec.(wire.Encoder).EncodeAnswer(request, want)
		switch {
		case cut && (!request.Stream || parsed):
			equal(t, true, errors.Is(err, wire.ErrInexpressible))
		case !parsed: // see TestArgumentsThatTheProviderParses
			got, _ := request.Codec.DecodeAnswer(bodyOf(response))
			want.ID = idOf(request, want, got)
			equal(t, want, got)
		}
	})
}

func TestArgumentsThatTheProviderParses(t *testing.T) {
	const cut, broken = `{"order":"A100","amount":4`, `{"order":"A100",}`
	partial := func(arguments string) *event.Answer {
		return says(event.FinishLength, "", event.ToolCall{ID: "a", Name: "f", Arguments: arguments})
	}
	for _, c := range []struct {
		form, arguments string
		want            *event.Answer // nil if it cannot be sent
	}{
		{"anthropic", cut, partial(`{"order":"A100"}`)},
		{"anthropic", `{"a":[1,2],"b":{"c":1,"d":"x,`, partial(`{"a":[1,2]}`)},
		{"anthropic", `{"order":"A1`, partial(`{}`)},
		{"anthropic", broken, nil},
		{"invoke Claude", cut, partial(`{"order":"A100"}`)},
		{"converse", cut, partial(`{"order":"A100"}`)},
		{"converse", broken, says(event.FinishError, "")},
		{"gemini", cut, says(event.FinishLength, "")},
		{"gemini stream", broken, says(event.FinishError, "")},
		{"interactions", cut, says(event.FinishLength, "")},
		{"interactions", broken, nil},
	} {
		f := forms[slices.IndexFunc(forms, func(f form) bool { return f.name == c.form })]
		request, answer := recognize(t, f.url, f.body), partial(c.arguments)
		if c.arguments == broken {
			answer.Finish = event.FinishStop
		}
		response, err := request.Codec.(wire.Encoder).EncodeAnswer(request, answer)
		equal(t, c.want == nil, errors.Is(err, wire.ErrInexpressible))
		got, _ := request.Codec.DecodeAnswer(bodyOf(response))
		equal(t, c.want, got)
	}
}

func TestUnfinishedStreamEndsOnItsContent(t *testing.T) {
	for _, f := range forms {
		request := recognize(t, f.url, f.body)
		if !request.Stream || strings.HasPrefix(f.name, "invoke") { // which sends base64
			continue
		}
		chunks := encode(t, request, &event.Answer{Text: "0123456789abcdef LAST"}).Chunks
		last := chunks[len(chunks)-1]
		if !bytes.Contains(last, []byte("LAST")) || bytes.Contains(last, []byte("0123")) {
			t.Errorf("%s ends with %s", f.name, last)
		}
	}
}

func TestLineEndingsDoNotMatter(t *testing.T) {
	for _, f := range forms {
		request := recognize(t, f.url, f.body)
		if request.Codec.Name() == "bedrock" {
			continue // it has no lines
		}
		want := withIDs(request, refunds, 1)
		body := strings.TrimSpace(strings.ReplaceAll(string(bodyOf(encode(t, request, want))), "\r", ""))
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			got, _ := request.Codec.DecodeAnswer([]byte("\ufeff" + strings.ReplaceAll(body, "\n", ending)))
			equal(t, want, got)
		}
	}
}

func joinedDeltas(t reporter, body []byte) (texts []string) {
	for _, spans := range wire.Deltas(body) {
		var escaped, text string
		for _, span := range spans {
			escaped += string(body[span.Start:span.End])
		}
		if err := json.Unmarshal([]byte(`"`+escaped+`"`), &text); err != nil {
			t.Fatalf("%q: %v", escaped, err)
		}
		texts = append(texts, text)
	}
	return texts
}

func TestDeltasJoinToEachString(t *testing.T) {
	eachForm(t, func(t *rapid.T, request *wire.Request) {
		if request.Codec.Name() == "bedrock" {
			return // its frames have to be opened first
		}
		request.Stream = true
		answer := withIDs(request, answers().Draw(t, "answer"), 1)
		answer.Finish = event.FinishStop
		want := []string{answer.Text}
		if request.Codec.Name() == "gemini" {
			request = recognize(t, "/models/m:streamGenerateContent"+rapid.SampledFrom([]string{"", "?alt=sse"}).Draw(t, "query"), `{"contents":[]}`)
		} else {
			for _, call := range answer.Calls {
				want = append(want, call.Arguments)
			}
		}
		equal(t, slices.DeleteFunc(want, func(text string) bool { return text == "" }), joinedDeltas(t, bodyOf(encode(t, request, answer))))
	})
}

func TestDeltasOfReasoningAndOtherStreams(t *testing.T) {
	for _, body := range []string{
		sse(`{"choices":[{"delta":{"reasoning_content":"sec","content":"te"}}]}`, `{"choices":[{"delta":{"content":"xt","reasoning_content":"ret"}}]}`),
		sse(`{"index":0,"delta":{"thinking":"sec"}}`, "{\"index\":0,\r\ndata: \"delta\":{\"thinking\":\"ret\"}}", `{"index":1,"delta":{"text":"text"}}`),
		sse(`{"type":"response.reasoning_summary_text.delta","delta":"sec"}`, `{"type":"response.output_text.delta","delta":"text"}`, `{"type":"response.reasoning_summary_text.delta","delta":"ret"}`),
		` [{"candidates":[{"content":{"parts":[{"text":"sec","thought":true}]}}]},{"candidates":[{"content":{"parts":[{"text":"ret","thought":true},{"text":"text"}]}}]}]`,
		sse(`{"index":0,"delta":{"text":"sec"}}`, `{"index":1,"delta":{"text":"text"}}`) + `data: {"index":0,"delta":{"text":"ret"`,
		sse(`{"contentBlockIndex":0,"delta":{"toolUse":{"input":"sec"}}}`, `{"contentBlockDelta":{"contentBlockIndex":0,"delta":{"toolUse":{"input":"ret"}}}}`,
			`{"contentBlockIndex":1,"delta":{"reasoningContent":{"text":"text"}}}`),
		sse(`{"index":0,"delta":{"type":"thought_summary","content":{"text":"sec"}}}`,
			`{"index":0,"delta":{"type":"thought_summary","content":{"text":"ret"}}}`, `{"index":1,"delta":{"text":"text"}}`),
		`{"message":{"thinking":"sec"},"done":false}` + "\n" + `{"message":{"thinking":"ret","content":"text"},"done":true}`,
	} {
		equal(t, []string{"secret", "text"}, joinedDeltas(t, []byte(body)))
	}
}
