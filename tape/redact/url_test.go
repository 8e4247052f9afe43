package redact

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape"
)

func TestASecretInsideAVariablesAddressIsHiddenAndANameIsNot(t *testing.T) {
	for _, c := range []struct {
		variable, part string
		secret         bool
	}{
		{"ZAP_WEBHOOK_URL=https://relay.test/hooks/catch/1234567/3fk9a2b/", "3fk9a2b", true},
		{"ALERTS_URL=https://push.test/alerts-x7Kq9Zp2Lm", "x7Kq9Zp2Lm", true},
		{"MYSQL_DSN=app:My5qlPw0rdZz@tcp(db:3306)/shop", "My5qlPw0rdZz", true},
		{"ORDERS_WEBHOOK_URL=https://relay.test/hooks/orders-v2", "orders-v2", false},
		{"MODEL_URL=https://models.test/deployments/gpt-4o-2024-08-06", "gpt-4o-2024-08-06", false},
	} {
		redactor, err := New(tape.Rules{}, []string{c.variable})
		if err != nil {
			t.Fatal(err)
		}
		_, value, _ := strings.Cut(c.variable, "=")
		if said := redactor.Text("could not reach " + value); strings.Contains(said, c.part) == c.secret {
			t.Errorf("%s became %q", c.variable, said)
		}
	}
}
