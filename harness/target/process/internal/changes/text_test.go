package changes

import (
	"strings"
	"testing"
)

func TestTheRecordsOfATextFile(t *testing.T) {
	const appended = "\x00" // in place of the old contents
	for name, c := range map[string]struct {
		file, old string
		writes    []string
		want      string
	}{
		"lines that a buffer cuts": {"l.txt", appended, []string{"refund A1", "00\n---\nmail", " B\n"}, `APPEND l.txt {"text":"refund A100"}|APPEND l.txt {"text":"mail B"}`},
		"JSON lines":               {"l.jsonl", appended, []string{`{"n":`, `1}`, "\n", "{\"n\":1}\n"}, `APPEND l.jsonl {"n":1}|APPEND l.jsonl {"n":1}`},
		"JSON lines in a .txt":     {"l.txt", appended, []string{"{\"n\":1}\n", "{\"n\":2}\n"}, `APPEND l.txt {"n":1}|APPEND l.txt {"n":2}`},
		"JSON lines in a .json":    {"l.json", appended, []string{"{\"n\":1}\n", "{\"n\":2}\n"}, `WRITE l.json {"n":1}|WRITE l.json {"n":2}`},
		"a line in brackets":       {"l.txt", appended, []string{"[now] paid\n"}, `APPEND l.txt {"text":"[now] paid"}`},
		"CSV":                      {"l.csv", appended, []string{"order,note\r\n", "A100,\"a\n", "b\"\r\n"}, `APPEND l.csv {"order":"A100","note":"a\nb"}`},
		"CSV with no header":       {"l.csv", appended, []string{"A100,5\n"}, `APPEND l.csv {"column 1":"A100","column 2":"5"}`},
		"binary":                   {"l.bin", appended, []string{"\x01\x02 paid\n"}, ``},
		"lines written anew":       {"l.txt", "a1\na2\n", []string{"a1\n", "a", "2\na1\n"}, `APPEND l.txt {"text":"a1"}`},
		"a line that is replaced":  {"l.txt", "a1\na2\n", []string{"a1\na3\n"}, `APPEND l.txt {"text":"a3"} repeatable`},
		"one more entry":           {"d.json", `{"all":[{"o":"A"}]}`, []string{`{"all":[{"o": "A"},`, `{"o":"A"}]}`, "\n"}, `WRITE d.json {"o":"A"}`},
		"the first entry":          {"d.json", appended, []string{`{"all":[{"o":"A"}]}`}, `WRITE d.json {"o":"A"}`},
		"an entry under an id":     {"d.json", `{}`, []string{`{"r_17":{"o":"A"}}`}, `WRITE d.json {"o":"A","entry":"r_17"} sole`},
		"an entry put first":       {"d.json", `[{"n":1},{"n":2}]`, []string{`[{"n":3},{"n":1},{"n":2}]`}, `WRITE d.json {"n":3} sole`},
		"a file begun again":       {"d.json", `[{"id":1,"o":"A"},{"o":"B"}]`, []string{`[{"id":2,"o":"A"}]`}, `WRITE d.json {"id":2,"o":"A"} sole`},
		"a line put back":          {"l.txt", "paid A\n", []string{"paid A\npaid B\n"}, `APPEND l.txt {"text":"paid B"} sole`},
		"a line with another time": {"l.txt", "10:00:00 A\n", []string{"10:00:00 A\n10:00:07 A\n"}, `APPEND l.txt {"text":"10:00:07 A"}`},
		"a sum in JSON":            {"d.json", `[{"o":"A","sum":100}]`, []string{`[{"o":"A","sum":149.99}]`}, `WRITE d.json {"sum":49.99,"o":"A"}`},
		"a sum in CSV":             {"l.csv", "id,sum,mail\nA1,10.00,a@b\nZ9,3,z@b\n", []string{"id,sum,mail\nA1,59.99,a@b\nZ9,3.0,z@b\n"}, `APPEND l.csv {"sum":49.99,"id":"A1"}`},
		"a count in JSON lines":    {"l.jsonl", "{\"sku\":\"A\",\"n\":5}\n", []string{"{\"sku\":\"A\",\"n\":7}\n"}, `APPEND l.jsonl {"n":2,"sku":"A"}`},
		"another row in its place": {"l.csv", "id,sum\nA1,10\n", []string{"id,sum\nB2,20\n"}, `APPEND l.csv {"id":"B2","sum":"20"} repeatable`},
		"the rest of an entry":     {"d.json", `{"A100":{"sum":0,"pw_hash":"x","mail":"a@b"}}`, []string{`{"A100":{"sum":5,"pw_hash":"x","mail":"a@b"}}`}, `WRITE d.json {"sum":5,"entry":"A100"}`},
		"a secret setting":         {"l.csv", appended, []string{"name,value\napi_key,abc\ncolour,red\n"}, `APPEND l.csv {"name":"api_key","api_key":"abc"}|APPEND l.csv {"name":"colour","value":"red"}`},
		"the same JSON":            {"d.json", `{"a":[1]}`, []string{`{"a": [1]}`}, ``},
		"a file for each":          {"outbox/17.eml", appended, []string{"To: a\n\nHello\n"}, `WRITE outbox/*.eml {"text":"To: a\n\nHello"}`},
		"a JSON file for each":     {"outbox/mail-x7Kq.json", appended, []string{`{"to":["a"]}`}, `WRITE outbox/mail-*.json {"to":["a"]}`},
		"such a file once more":    {"outbox/A100.eml", "Hello", []string{"Hullo"}, `WRITE outbox/*.eml {"text":"Hullo"} repeatable`},
	} {
		var records []Record
		written := ""
		for _, data := range c.writes {
			text := Text{Name: c.file, After: image([]byte(written + data)), Offset: int64(len(written))}
			if written += data; c.old != appended {
				text.Old = image([]byte(c.old))
			}
			records = append(records, text.Records()...)
		}
		if got := strings.Join(told(c.file, records), "|"); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}
