package postgres

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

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

func TestAnAddressInPartsIsGivenBackInParts(t *testing.T) {
	type env = map[string]string
	for _, c := range []struct {
		variable    string
		known       bool
		given, want env
	}{
		{"PGHOST", false, env{"PGHOST": "/run/db", "PGDATABASE": "shop", "PGSSLMODE": "verify-full"},
			env{"PGHOST": "127.0.0.1", "PGPORT": "7", "PGDATABASE": "copy", "PGPASSWORD": "ticket", "PGSSLMODE": "disable"}},
		{"DB_HOST", false, env{"DB_HOST": "db", "DB_PORT": "5432", "DB_NAME": "shop", "DB_USER": "me", "DB_PASS": "x"},
			env{"DB_HOST": "127.0.0.1", "DB_PORT": "7", "DB_NAME": "copy", "DB_USER": "me", "DB_PASS": "ticket"}},
		{"POSTGRES_SERVER", false, env{"POSTGRES_SERVER": "db", "POSTGRES_PORT": "6", "POSTGRES_DB": "shop"},
			env{"POSTGRES_SERVER": "127.0.0.1", "POSTGRES_PORT": "7", "POSTGRES_DB": "copy", "PGPASSWORD": "ticket"}},
		{"DB_HOST", true, env{"DB_HOST": "db", "DB_PORT": "6", "DB_NAME": "shop"},
			env{"DB_HOST": "127.0.0.1", "DB_PORT": "7", "DB_NAME": "copy", "PGPASSWORD": "ticket"}},
		{"DB_HOST", false, env{"DB_HOST": "db", "DB_PORT": "3306", "DB_NAME": "shop"}, nil},
		{"DB_HOST", true, env{"DB_HOST": "db", "DB_NAME": "shop"}, nil},
		{"PGHOST", true, env{"PGHOST": "db"}, nil},
	} {
		var got env
		if a, ok := Read(c.variable, c.given, c.known); ok {
			got = a.Of("copy").through(7, "ticket").Variables(c.variable)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%v: %s", c.given, diff)
		}
	}
}
