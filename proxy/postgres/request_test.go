package postgres

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/statement"
)

func TestTheValueOfASecretSettingIsNamedForRedaction(t *testing.T) {
	for name, want := range map[string]string{
		"api_key": `{"name":"api_key","api_key":"abc"}`, "colour": `{"name":"colour","value":"abc"}`,
	} {
		parsed := statement.Parse("INSERT INTO settings (name, value) VALUES ($1, $2)", func(string) bool { return false })
		e := execution{Statement: parsed[0], parameters: []any{name, "abc"}}
		if got := gjson.GetBytes(e.request("db").Body, "values").Raw; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
