package invariants

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
)

func TestTheTrialsGiveExactlyTheCataloguedCodes(t *testing.T) {
	given := map[event.Code]bool{}
	for _, list := range trials {
		for _, trial := range list {
			s := newStory()
			trial.tell(s)
			for _, v := range s.judge().Violations {
				given[v.Code] = true
				if info, _ := v.Code.Info(); info.Invariant != v.Invariant {
					t.Errorf("%s: the catalogue has no code %q for %s", trial.name, v.Code, v.Invariant)
				}
			}
		}
	}
	for _, info := range event.Codes() {
		if info.Invariant != "" && !given[info.Name] {
			t.Errorf("no trial gives %s", info.Name)
		}
	}
}

func TestADoubtFromATapeWithoutCodesGetsOne(t *testing.T) {
	s := newStory()
	s.write("refund").event(event.Event{Kind: event.KindDoubt, Doubt: &event.Doubt{Reason: "stale"}}).ok()
	if j := s.judge(); j.Verdict != Inconclusive || j.Doubts[0].Code != event.CodeOtherDoubt {
		t.Errorf("got %+v", j)
	}
}

func TestADuplicateNamesTheSettingForWhatLooksLikeItsKey(t *testing.T) {
	twice := func(o option) [2]option { return [2]option{o, o} }
	for name, test := range map[string]struct {
		attempts [2]option
		setting  string
	}{
		"a header":       {twice(header("X-Request-Id", "r1")), "key_header: X-Request-Id}"},
		"a field":        {twice(body(`{"order":"A100","clientToken":"r1"}`)), "key_field: clientToken}"},
		"a nested field": {twice(body(`{"input":{"idempotencyKey":"r1"}}`)), "key_field: input.idempotencyKey}"},
		"a form":         {twice(body(`order=A100&request_id=r1`)), "key_field: request_id}"},

		"a header that changes": {[2]option{header("X-Request-Id", "r1"), header("X-Request-Id", "r2")}, ""},
		"a field that changes":  {[2]option{body(`{"request_id":"r1"}`), body(`{"request_id":"r2"}`)}, ""},
		"a credential":          {twice(header("X-Api-Key", "k")), ""},
		"ordinary ids":          {twice(body(`{"order_id":"A100","client_id":"c7"}`)), ""},
	} {
		s := newStory()
		s.write("refund", test.attempts[0]).lost()
		s.write("refund", test.attempts[1]).ok()
		v := s.judge().Violations[0]
		if v.Code != event.CodeNoKey || !strings.Contains(v.Fix, test.setting) || test.setting == "" && strings.Contains(v.Fix, "key_") {
			t.Errorf("%s: got %s, %q; want the setting %q", name, v.Code, v.Fix, test.setting)
		}
	}
}

func TestARepeatedPatchNamesTheSettingForOneThatOnlySetsFields(t *testing.T) {
	for _, method := range []string{"PATCH", "POST"} {
		with := func(r *event.Request) { r.Method = method }
		s := newStory()
		s.write("refund", with).lost()
		s.write("refund", with).ok()
		if fix := s.judge().Violations[0].Fix; strings.Contains(fix, "class: idempotent") != (method == "PATCH") {
			t.Errorf("%s: %s", method, fix)
		}
	}
}

func TestOnlyAClaimByExitCodeNamesTheSettingsForSuccess(t *testing.T) {
	for _, pattern := range []string{"", "Refunded"} {
		s := newStory()
		s.rules().Success.Pattern = pattern
		s.write("refund").fails(500)
		s.end(event.Exit{Stdout: "Refunded."})
		v := s.judge().Violations[0]
		if v.Code != event.CodeMissingEffect || strings.Contains(v.Fix, "success: {pattern") != (pattern == "") {
			t.Errorf("with the pattern %q: got %s, %q", pattern, v.Code, v.Fix)
		}
	}
}
