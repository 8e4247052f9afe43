package postgres

import "testing"

func TestAnAddressKeepsItsDialectAndLosesItsSecrets(t *testing.T) {
	for given, want := range map[string][2]string{
		"postgres://me:p%40ss@db.example/shop?sslmode=require&channel_binding=require&schema=public": {
			"postgres://me:ticket@127.0.0.1:7/shop?schema=public&sslmode=disable", "db.example:5432",
		},
		"postgresql+asyncpg://me@[::1]:6/shop?ssl=require": {"postgresql+asyncpg://me:ticket@127.0.0.1:7/shop", "[::1]:6"},
		"postgresql:///shop?host=/run/db&port=6": {
			"postgresql://127.0.0.1:7/shop?password=ticket", "/run/db/.s.PGSQL.6",
		},
		"jdbc:postgresql://db:6/shop?user=me&password=x&currentSchema=a": {
			"jdbc:postgresql://127.0.0.1:7/shop?currentSchema=a&password=ticket&user=me", "db:6",
		},
		`host=db dbname='the shop' password='a\'b'`: {
			"dbname='the shop' host='127.0.0.1' password='ticket' port='7'", "db:5432",
		},
	} {
		a, _ := Parse(given, nil)
		if got := [2]string{a.through(7, "ticket").String(), a.Socket()}; got != want {
			t.Errorf("%s: got %q", given, got)
		}
	}
	for _, other := range []string{"", "mysql://db/shop", "a=b c=d", "Host=db;dbname=shop"} {
		if _, ok := Parse(other, nil); ok {
			t.Errorf("%q was taken for an address", other)
		}
	}
}
