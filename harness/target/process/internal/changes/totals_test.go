package changes

import (
	"fmt"
	"strings"
	"testing"
)

func TestATotalThatIsCountedUpAgain(t *testing.T) {
	// Each word is a total that is written, and | is a restart. In what is wanted, = marks a record that is no repeat.
	for totals, want := range map[string]string{
		"10 30 | 10 30":    "10 20 =10 =20",
		"10 30 | 10 30 35": "10 20 =10 =20 5",
		"10 30 | 40 60":    "10 20 10 20",
		"10 30 10":         "10 20 -20",
		"10 0 | 10 0":      "10 -10 10 -10",
	} {
		var memory Totals
		var got []string
		start, old := 1, `{"sum":0}`
		for total := range strings.FieldsSeq(totals) {
			if total == "|" {
				start++
				continue
			}
			now := `{"sum":` + total + `}`
			for _, r := range (Text{Name: "d.json", Old: image([]byte(old)), After: image([]byte(now))}).Records() {
				r = memory.Retrace("d.json", start, r)
				got = append(got, map[bool]string{true: "="}[r.sole]+fmt.Sprint(r.fields[0].value))
			}
			old = now
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", totals, got, want)
		}
	}
}
