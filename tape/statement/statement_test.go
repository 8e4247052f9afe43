package statement

import (
	"fmt"
	"strings"
	"testing"
)

func writesCredit(function string) bool { return function == "credit" }

func TestWhatAStatementChanges(t *testing.T) {
	for sql, want := range map[string]string{
		`select 'insert into t values (1)' -- ; delete from t`:                                   "",
		`SELECT * FROM t FOR UPDATE`:                                                             "",
		`COPY (SELECT a FROM t) TO STDOUT`:                                                       "",
		`DO $$ BEGIN CREATE TYPE x AS ENUM (); END $$`:                                           "",
		`/* a /* nested */ comment */ INSERT INTO public."Big One" VALUES (1)`:                   "INSERT Big One",
		`insert into shop.t values (1) on conflict do nothing`:                                   "INSERT shop.t",
		`insert into t values (1) on conflict (a) do update set b = excluded.b + 1`:              "INSERT t repeatable",
		`insert into t values (1) on conflict (a) do update set b = t.b + excluded.b`:            "INSERT t",
		`insert into t values (1) on conflict (a) do update set tries = t.tries + 1`:             "INSERT t repeatable",
		`update t set entries = entries + 1`:                                                     "UPDATE t",
		`update only t set a = coalesce(a, 1), version = version + 1 where a = a + 1`:            "UPDATE t repeatable",
		`UPDATE "t" SET "n" = ("t"."n" - $1)`:                                                    "UPDATE t",
		`with k as (insert into keys values (1) returning 1) update t set n = n + 1 from k`:      "UPDATE t",
		`with k as (delete from t returning 1) select count(*) from k`:                           "DELETE t repeatable uncounted",
		`select shop.credit(1)`:                                                                  "CALL credit uncounted",
		`truncate table t; copy t (a) from stdin`:                                                "TRUNCATE t repeatable; COPY t",
		`insert into t values (E'\';', $x$;$x$); delete from u`:                                  "INSERT t; DELETE u repeatable",
		`create rule r as on insert to t do (insert into u values (1); delete from u); call p()`: "CALL p uncounted",
	} {
		var got []string
		for _, s := range Parse(sql, writesCredit) {
			if s.Kind == Write {
				got = append(got, s.Verb+" "+s.Target+map[bool]string{true: " repeatable"}[s.Repeatable]+
					map[bool]string{true: " uncounted"}[s.Uncounted])
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestValuesAreNamedForTheirColumns(t *testing.T) {
	for sql, want := range map[string]string{
		`insert into t (a, "B") values ($2, lower('it''s')), (1.5, $2)`: `insert into t (a, "B") values (:a, lower(:B)), (:a_2, :a) [$2 it's 1.5]`,
		"update t\n  set n = n + 5 where id=$1":                         `update t set n = n + :n where id=:id [5 $1]`,
		`insert into t values (7, 'x')`:                                 `insert into t values (:v1, :v2) [7 x]`,
	} {
		s := Parse(sql, writesCredit)[0]
		var values []string
		for _, v := range s.Values {
			if v.Parameter > 0 {
				v.Constant = fmt.Sprint("$", v.Parameter)
			}
			values = append(values, v.Constant)
		}
		if got := fmt.Sprint(s.Text, " ", values); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzAnyTextCanBeRead(f *testing.F) {
	for _, seed := range []string{
		") values (", "with", "prepare as", "insert into t (a) values (1), (", "update t set", "$a$", "E'\\", "create function",
		"select (", "with a as (", ") ; (", "insert into", "do",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, sql string) { Parse(sql, writesCredit) }) // it must not panic
}
