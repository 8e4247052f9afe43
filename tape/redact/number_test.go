package redact

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mishap-dev/mishap/tape"
	. "github.com/mishap-dev/mishap/tape/internal/tapetest"
)

func TestNumbersGetDecoysOfTheirOwnForm(t *testing.T) {
	for _, c := range [][3]string{
		{`{"card":§}`, "4539148803436467", "4500000000186467"},
		{"pay with §.", "4539 1488 0343 6467", "4500 0000 0018 6467"},
		{"card[number]=§&a=1", "378282246310005", "370000000150005"},
		{`{"iban":"§"}`, "DE89370400440532013000", "DE79000000000000013000"},
		{"to § please", "GB29 NWBK 6016 1331 9268 19", "GB56 AAAA 0000 0000 0168 19"},
		{"is § yours", "078-05-1120", "899-99-9601"},
		{`{"ssn":§}`, "178051120", "899999601"},
		{quoted(`{"account_number": "§"}`), "000123456789", "899999999601"},
		{"my passport number is §, thanks", "X1234567", "A8999601"},
		{`{"cvc":§}`, "737", "999"},
		{"card[cvc]=§", "1234", "9999"},
	} {
		r := redactor(t)
		got, want := r.Text(strings.Replace(c[0], "§", c[1], 1)), strings.Replace(c[0], "§", c[2], 1)
		if got != want || r.Text(got) != got || redactor(t).Text(got) != got {
			t.Errorf("got  %s\nwant %s\nthen %s", got, want, redactor(t).Text(got))
		}
	}
}

func TestNumbersThatOnlyPassTheCheckAreKept(t *testing.T) {
	const lucky = "4539148803436467"
	for _, text := range []string{
		`{"order_id":§,"note":"about §"}`, "GET /orders/§", "ORD-§", "§-01", `{"score":0.§}`, `{"seed":§}`, "x§",
		`{"at":1798900411000008,"ms":1798900411008,"day":20270102143331}`, "call 415-555-0132 on 2027-01-02",
		"DE89370400440532013001", `{"account_number":12,"cvc":"pass","cvv":12345}`, `{"sku":"123-45-6789"}`,
	} {
		text = strings.ReplaceAll(text, "§", lucky)
		if got := redactor(t).Text(text); got != text {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
	r, err := New(tape.Rules{NeverRedact: []string{`^4539`}}, nil)
	Check(t, err)
	if got := r.Text(lucky); got != lucky {
		t.Errorf("never_redact: got %s", got)
	}
}

func TestEveryCardGetsAValidDecoyOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, cardOf := redactor(t), map[string]string{}
		for _, start := range rapid.SliceOfN(rapid.StringMatching(`(4[1-9]|5[1-5])[1-9]\d{9}000`), 1, 20).Draw(t, "cards") {
			card := start + "0"
			for digit := 1; !passesLuhn(card); digit++ {
				card = fmt.Sprint(start, digit)
			}
			text := r.Text(`[` + card + `]`)
			decoy := strings.Trim(text, "[]")
			if other := cardOf[decoy]; decoy == card || !isCard(decoy, false) || !json.Valid([]byte(text)) ||
				other != "" && other != card {
				t.Fatalf("%s became %s, which also stands for %q", card, decoy, other)
			}
			cardOf[decoy] = card
		}
	})
}
