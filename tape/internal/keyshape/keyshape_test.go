package keyshape

import (
	"strings"
	"testing"
)

func TestKeysAreMeasuredAndLookalikesAreNot(t *testing.T) {
	const hex = "0a1b2c3d4e5f6789"
	for text, isKey := range map[string]bool{
		"dop_v1_" + strings.Repeat(hex, 4):  true,
		"dapi" + strings.Repeat(hex, 2):     true,
		"lin_api_" + hex + hex + "Zz9Yy8Xx": true,
		"dop_v1_" + strings.Repeat("0", 64): false,
		"dapi" + strings.Repeat(hex, 3):     false,
		"pul-request-of-the-week":           false,
	} {
		if got := Length(text + `","next":1`); isKey && got != len(text) || !isKey && got != 0 {
			t.Errorf("%s: %d", text, got)
		}
	}
}

func TestEveryRuleCompilesAndNeedsMoreThanItsPrefix(t *testing.T) {
	for _, rules := range load().rules {
		for _, r := range rules {
			if r.pattern().MatchString(r.prefix) {
				t.Errorf("%s is a key by itself", r.prefix)
			}
		}
	}
}
