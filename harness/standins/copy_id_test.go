package standins

import (
	"regexp"
	"testing"
)

func TestACopysIDHasTheRecordedForm(t *testing.T) {
	for id, form := range map[string]string{
		"ORD-48213": `ORD-[1-9]\d{4}`, "A100": `A[1-9]\d\d`, "INV-2024-00042": `INV-2024-\d{5}`, "1042EU": `[1-9]\d{3}EU`,
		"2147000001": `214\d{7}`, "ch_3PqA1b": `ch_\d[A-Z][a-z][A-Z]\d[a-z]`, "alice@example.com": `[a-z]{5}@example\.com`,
		"3f2b8c1e-9d4a-4e6f-8a7b-5c3d2e1f0a9b": `3f2b8c1e-9d4a-4e6f-8a7b-5c3d2[0-9a-f]{7}`,
		"1042":                                 `7\d{8}`, "s1": `s7\d{8}`, // as short as that, it could be anything
	} {
		seen := map[string]bool{id: true}
		f, pattern := formOf(id), regexp.MustCompile("^"+form+"$")
		for n := -20; n < 2000; n++ {
			got := f.nth(n, func(other string) bool { return other == id })
			if seen[got] || n < 400 && !pattern.MatchString(got) {
				t.Fatalf("copy %d of %s is %s; want a new one like %s", n, id, got, form)
			}
			seen[got] = true
		}
	}
	if formOf(`New York`) != nil {
		t.Error("an id that needs escapes has a form")
	}
}
