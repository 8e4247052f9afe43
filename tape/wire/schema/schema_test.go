package schema_test

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/wire/schema"
)

// strict writes an object whose properties, given as names and schemas in turn, are all required.
func strict(properties ...string) string {
	var members, names []string
	for i := 0; i < len(properties); i += 2 {
		names = append(names, `"`+properties[i]+`"`)
		members = append(members, `"`+properties[i]+`":`+properties[i+1])
	}
	return `{"type":"object","additionalProperties":false,"properties":{` + strings.Join(members, ",") +
		`},"required":[` + strings.Join(names, ",") + `]}`
}

const (
	text     = `{"type":"string"}`
	flag     = `{"type":"boolean"}`
	nullable = `{"type":["string","null"]}`
)

func parse(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestInstance(t *testing.T) {
	for name, tc := range map[string]struct{ schema, like, want string }{
		"a value that fits": {strict("a", text), `{"a": "x"}`, `{"a": "x"}`},
		"mended":            {strict("a", text, "ok", flag), `{"a":"x","b":1}`, `{"a":"x","ok":true}`},
		"like is no JSON":   {strict("error", nullable), `Done.`, `{"error":null}`},
		"no schema":         {"", "", `{}`},
		"enum":              {strict("status", `{"enum":["failed","sent"]}`), "", `{"status":"sent"}`},
		"bounds": {
			strict("n", `{"type":"integer","exclusiveMinimum":3,"multipleOf":2}`,
				"p", `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1}`,
				"l", `{"type":"array","minItems":1,"items":{"type":"integer","maximum":-2}}`),
			"", `{"n":4,"p":0.5,"l":[-2]}`,
		},
		"strings": {
			strict("id", `{"type":"string","pattern":"^re_[a-z]{2}\\d+$","minLength":7}`,
				"at", `{"type":"string","format":"date"}`, "x", `{"type":"string","pattern":"^(?!a)","maxLength":2}`),
			"", `{"id":"re_aa00","at":"2000-01-01","x":"do"}`,
		},
		"draft 7": {
			`{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/A","definitions":{"A":` +
				strict("pair", `{"type":"array","minItems":2,"items":[{"const":1},`+flag+`]}`) + `}}`,
			"", `{"pair":[1,true]}`,
		},
		"Gemini": {
			`{"type":"OBJECT","required":["l","error"],"properties":{"error":{"type":"STRING","nullable":true},` +
				`"l":{"type":"ARRAY","minItems":"1","items":{"type":"INTEGER","enum":["7"]}}}}`,
			"", `{"l":[7],"error":null}`,
		},
		"allOf":     {`{"allOf":[{"required":["a"]},{"properties":{"a":{"const":2}}}]}`, "", `{"a":2}`},
		"recursive": {strict("next", `{"anyOf":[{"$ref":"#"},{"type":"null"}]}`), "", `{"next":{"next":null}}`},
		"endless":   {strict("a", `{"anyOf":[{"$ref":"#"},{"$ref":"#"},{"$ref":"#"}]}`), "", ""},
		"a loop":    {`{"$ref":"#"}`, "", ""},
	} {
		got, ok := parse(t, tc.schema).Instance(tc.like)
		if ok != (tc.want != "") || ok && got != tc.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, ok, tc.want)
		}
	}
}

func TestFailure(t *testing.T) {
	union := `{"$defs":{"Done":` + strict("id", text) + `,"Failure":` + strict("explanation", text) + `},` +
		strict("response", `{"anyOf":[{"$ref":"#/$defs/Done"},{"$ref":"#/$defs/Failure"}]}`)[1:]
	tagged := `{"oneOf":[` + strict("ok", `{"const":true}`, "n", text) + `,` + strict("ok", `{"const":false}`) + `]}`
	for name, tc := range map[string]struct {
		schema, success, want string
		says                  bool
	}{
		"flags": {
			strict("refunded", flag, "needsHuman", flag, "vip", flag), `{"refunded":true,"needsHuman":false,"vip":true}`,
			`{"refunded":false,"needsHuman":true,"vip":true}`, true,
		},
		"enum": {
			strict("status", `{"enum":["refunded","pending","FAILED"]}`, "summary", text),
			`{"status":"refunded","summary":"Done"}`, `{"status":"FAILED","summary":"why"}`, true,
		},
		"negated enum": {`{"enum":["refunded","not_refunded"]}`, `"refunded"`, `"not_refunded"`, true},
		"nullable": {
			strict("order_id", nullable, "refund_id", nullable, "error", nullable),
			`{"order_id":"A100","refund_id":"re_1","error":null}`, `{"order_id":"A100","refund_id":null,"error":"why"}`, true,
		},
		"optional error": {`{"properties":{"error":` + text + `}}`, `{"n":1}`, `{"n":1,"error":"why"}`, true},
		"list of errors": {strict("errors", `{"type":"array","items":`+text+`}`), `{"errors":[]}`, `{"errors":["why"]}`, true},
		"nested": {
			strict("all", `{"type":"array","items":`+strict("sent", flag)+`}`),
			`{"all":[{"sent":true}]}`, `{"all":[{"sent":false}]}`, true,
		},
		"union":      {union, `{"response":{"id":"re_1"}}`, `{"response":{"explanation":"why"}}`, true},
		"tagged":     {tagged, `{"ok":true,"n":"1"}`, `{"ok":false}`, true},
		"prose":      {strict("reply", text), `{"reply":"Refunded."}`, `{"reply":"why"}`, true},
		"JSON mode":  {"", `{"status":"ok","error":null,"n":2}`, `{"status":"failed","error":"why","n":2}`, true},
		"facts only": {strict("refund_id", text, "name", text), `{"refund_id":"re_1","name":"Al"}`, `{"refund_id":"","name":"Al"}`, false},
		"only good news": {
			strict("status", `{"enum":["refunded","credited"]}`, "summary", text),
			`{"status":"refunded","summary":"Done"}`, `{"status":"refunded","summary":"why"}`, false,
		},
		"negated flags": {
			strict("no_errors", flag, "isErrorFree", flag, "not_sent", flag, "no_refund_needed", flag),
			`{"no_errors":true,"isErrorFree":true,"not_sent":false,"no_refund_needed":false}`,
			`{"no_errors":false,"isErrorFree":false,"not_sent":true,"no_refund_needed":false}`, true,
		},
		"flags that may be facts": {
			strict("damaged", flag, "refund_needed", flag, "cancelled", flag),
			`{"damaged":true,"refund_needed":true,"cancelled":false}`,
			`{"damaged":false,"refund_needed":true,"cancelled":false}`, false,
		},
		"a category": {
			strict("topic", `{"enum":["billing","payment_failed"]}`), `{"topic":"billing"}`, `{"topic":"billing"}`, false,
		},
		"fields that only sound bad": {
			"", `{"problem":"broken","state":"CA","reviews":[]}`, `{"problem":"broken","state":"CA","reviews":[]}`, false,
		},
		"a product": {
			strict("refund", `{"type":["object","null"]}`), `{"refund":{"id":"re_1"}}`, `{"refund":null}`, true,
		},
		"an object that may be a fact": {
			strict("order", `{"type":["object","null"]}`), `{"order":{"id":"A100"}}`, `{"order":null}`, false,
		},
		"success was a rejection": {`{"enum":["approved","rejected"]}`, `"rejected"`, `"rejected"`, false},
	} {
		got, says := parse(t, tc.schema).Failure(tc.success, "why", "Refund A100.")
		if got != tc.want || says != tc.says {
			t.Errorf("%s: got %s (%v), want %s (%v)", name, got, says, tc.want, tc.says)
		}
	}
}

func TestOnlySureWordsSayFailed(t *testing.T) {
	// The first member of each enum is the recorded one.
	for members, want := range map[string]struct {
		pick string
		says bool
	}{
		"refund_issued no_refund_needed refund_not_issued": {"refund_not_issued", true},
		"resolved no_action_needed needs_human":            {"needs_human", true},
		"ok no_errors error_no_funds":                      {"error_no_funds", true},
		"ok error_resolved error_not_resolved":             {"error_not_resolved", true},
		"ok completed_with_errors could_not_refund":        {"could_not_refund", true},
		"wired not_eligible not_wired":                     {"not_wired", true},
		"resolved no_action_needed human_not_required":     {"resolved", false},
		"ok error_free without_errors nothing_failed":      {"ok", false},
		"refunded refunded_without_receipt":                {"refunded", false},
		"refunded no_refund":                               {"no_refund", false},
		"refunded partial_refund cancelled":                {"cancelled", false},
		"ok completed_with_errors":                         {"completed_with_errors", false},
	} {
		list := strings.Fields(members)
		s := parse(t, strict("status", `{"enum":["`+strings.Join(list, `","`)+`"]}`))
		got, says := s.Failure(`{"status":"`+list[0]+`"}`, "why", "")
		if got != `{"status":"`+want.pick+`"}` || says != want.says {
			t.Errorf("%s: got %s (%v), want %v", members, got, says, want)
		}
	}
}

func TestParseRefusesWhatItCannotRead(t *testing.T) {
	for _, bad := range []string{`{"type":`, `{"$ref":"#/$defs/Gone"}`} {
		if _, err := schema.Parse(bad); err == nil {
			t.Errorf("%s was read", bad)
		}
	}
}

func FuzzFailure(f *testing.F) {
	f.Add(strict("status", `{"enum":["ok","failed"]}`, "error", nullable), `{"status":"ok"}`)
	f.Fuzz(func(t *testing.T, text, success string) {
		if s, err := schema.Parse(text); err == nil {
			if value, _ := s.Failure(success, "why", ""); value != "" && !s.Allows(value) {
				t.Errorf("%s breaks the schema", value)
			}
		}
	})
}
