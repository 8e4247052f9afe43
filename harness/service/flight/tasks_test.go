package flight

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mishap-dev/mishap/proxy"
)

func TestInterleavedConversationsAreTasks(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.ask("A100")
		r.ask("B200")
		r.call("GET", "https://shop.test/health", "", 200, `{}`) // of neither
		r.refund("A100", 504)
		r.refund("B200", 200)
		r.refund("A100", 200)
		r.conclude("B200")
		r.conclude("A100")
		r.wantFigures("mishap_open_tasks 2", `mishap_tasks_total{verdict="violated"} 0`)
		r.pass(defaultQuiet + tick)
		r.wantFigures("mishap_open_tasks 0", `mishap_tasks_total{verdict="violated"} 1`,
			`mishap_tasks_total{verdict="not-exercised"} 2`,
			`mishap_calls_total{kind="tool",outcome="failed",upstream="shop.test"} 1`)
		r.wantLogged("conversation-1 broke effect-once: POST /refunds may have taken effect twice")
		kept := r.tapes("kept/*effect-once*.tape")
		if len(kept) != 1 || kept[0].Violations[0].Invariant != "effect-once" {
			t.Fatalf("kept %+v", kept)
		}
		want := map[string][]string{"conversation-1": {"m", "POST /refunds", "POST /refunds", "m"}}
		if diff := cmp.Diff(want, kept[0].calls); diff != "" {
			t.Error(diff)
		}
	})
}

func TestWhatEachTaskIsBlamedFor(t *testing.T) {
	const status = "https://shop.test/status"
	limited := func(r *rig, first, second string, header string) {
		r.call("GET", status, "", 429, `{}`, header, first)
		r.call("GET", status, "", 200, `{}`, header, second)
	}
	for _, c := range []struct {
		name, broken string
		doubted      bool
		traffic      func(*rig)
	}{
		{"a write is sent again with no model in sight", "effect-once", false, func(r *rig) {
			r.refund("A100", 504)
			r.refund("A100", 200)
		}},
		{"another user asks for the same write", "", true, func(r *rig) {
			r.ask("A100")
			r.refund("A100", 504)
			r.conclude("A100")
			r.ask("A100, for Bob")
			r.refund("A100", 200)
		}},
		{"an agent starts over minutes later", "effect-once", false, func(r *rig) {
			r.ask("A100")
			r.refund("A100", 504)
			r.pass(5 * time.Minute)
			r.converse("A100", 200)
		}},
		{"it looks before it sends the write again", "", true, func(r *rig) {
			r.refund("A100", 504)
			r.call("GET", "https://shop.test/refunds?order=A100", "", 200, `[]`)
			r.refund("A100", 200)
		}},
		{"another order follows a lost reply", "", false, func(r *rig) {
			r.converse("A100", 504)
			r.converse("B200", 200)
		}},
		{"a named task does not wait", "retry-after", false, func(r *rig) { limited(r, "a", "a", proxy.TaskHeader) }},
		{"another named task need not wait", "", false, func(r *rig) { limited(r, "a", "b", proxy.TaskHeader) }},
		{"an SDK counts its retry", "retry-after", false, func(r *rig) { limited(r, "0", "1", retryHeader) }},
		{"nothing shows who asks again", "", true, func(r *rig) { limited(r, "0", "0", retryHeader) }},
		{"a health check fails for an hour", "", true, func(r *rig) {
			for range 120 {
				r.call("GET", status, "", 503, `{}`)
				r.pass(30 * time.Second)
			}
		}},
		{"two conversations have had the same answer", "", false, func(r *rig) {
			done, more := `{"role":"assistant","content":"Done."}`, `{"role":"user","content":"Thanks"}`
			r.call("POST", modelURL, question(opening("A100")), 200, completion(done))
			r.call("POST", modelURL, question(opening("A100"), done, more), 429, `{}`)
			r.call("POST", modelURL, question(opening("B200"), done, more), 200, completion(done))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBubble(t, Options{}, func(r *rig) {
				c.traffic(r)
				r.end()
				// The rotated tapes and the kept ones must agree.
				for _, pattern := range []string{"*.tape", "kept/*.tape"} {
					broken, doubted := "", false
					for _, tape := range r.tapes(pattern) {
						for _, v := range tape.Violations {
							broken += v.Invariant
						}
						doubted = doubted || len(tape.Doubts) > 0
					}
					if broken != c.broken || pattern == "*.tape" && doubted != c.doubted {
						r.Errorf("%s: broken %q, doubted %v", pattern, broken, doubted)
					}
				}
			})
		})
	}
}

func TestAHistoryThatTheProviderHoldsIsFollowed(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		respond := func(previous, id string) {
			r.call("POST", "https://model.test/v1/responses", `{"model":"m","input":"Go on"`+previous+`}`, 200,
				`{"id":"`+id+`","object":"response","status":"completed","output":[{"type":"message",`+
					`"role":"assistant","content":[{"type":"output_text","text":"Yes."}]}]}`)
		}
		respond("", "resp_1")
		respond("", "resp_2")
		respond(`,"previous_response_id":"resp_1"`, "resp_3")
		r.end()
		want := map[string][]string{"conversation-1": {"m", "m"}, "conversation-2": {"m"}}
		if diff := cmp.Diff(want, r.tapes("*.tape")[0].calls); diff != "" {
			t.Error(diff)
		}
	})
}

func TestATaskWithNoEndIsJudgedInPieces(t *testing.T) {
	inBubble(t, Options{Limits: Limits{Quiet: maxTaskAge}}, func(r *rig) {
		for i := range 15 {
			r.call("GET", fmt.Sprint("https://shop.test/orders/", i), "", 200, `{}`, proxy.TaskHeader, "poller")
			r.pass(maxTaskAge / 6)
		}
		r.wantFigures(`mishap_tasks_total{verdict="not-exercised"} 2`, "mishap_open_tasks 1")
	})
}
