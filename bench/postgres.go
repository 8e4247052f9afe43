package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/mishap-dev/mishap/fixtures/databases"
	"github.com/mishap-dev/mishap/proxy/postgres"
)

const smallSchema = `CREATE TABLE orders (id int PRIMARY KEY, note text);
	INSERT INTO orders SELECT n, md5(n::text) FROM generate_series(1, 1000) n;
	CREATE TABLE credits (id int, note text)`

// postgresCosts measures a private copy, and the relay of a recording, on the server that the tests use.
func postgresCosts() {
	server, ok := postgres.Parse(os.Getenv("MISHAP_TEST_POSTGRES"), nil)
	if !ok {
		printLine("PostgreSQL", "skipped: needs `export MISHAP_TEST_POSTGRES=$(.ci/postgres)`", "", "", "", "")
		return
	}
	ctx := context.Background()
	scratch := must(databases.Open(ctx, server))
	defer func() { check(scratch.Close()) }()
	small := server.Of(must(scratch.Copy(ctx)))
	conn := must(pgx.Connect(ctx, small.String()))
	must(conn.Exec(ctx, smallSchema))
	check(conn.Close(ctx))

	source := must(databases.Open(ctx, small))
	each := interleave(21, func() float64 { return timed(func() { source.Remove(must(source.Copy(ctx))) }) })[0]
	check(source.Close())
	printGoal("A private copy of a small database, made and dropped", duration(each), "", 0, "< 150 ms", each < 0.150)

	upstream := startServer(self, "--upstream")
	defer upstream.stop()
	env := []string{"DATABASE_URL=" + small.String(), "SHOP_URL=" + upstream.URL}
	for _, kind := range []string{"query", "write"} {
		seconds := func(argv ...string) func() float64 {
			return func() float64 {
				printed := runWith(env, []int{0}, append(argv, self, "--statements", kind)...).stdout
				return must(strconv.ParseFloat(strings.TrimSpace(string(printed)), 64))
			}
		}
		times := interleave(3, seconds(mishap, "record", "--via", "SHOP_URL", "--"), seconds())
		printGoal("A "+kind+" through the relay to PostgreSQL", duration(times[0]), "direct, "+duration(times[1]), 0,
			"< 0.2 ms more", times[0]-times[1] < 0.0002)
	}
}

// timeStatements is an agent that prints the median time of one kind of statement.
func timeStatements(args []string) {
	drain(http.Get(os.Getenv("SHOP_URL"))) // a recording needs a call
	ctx, id := context.Background(), 0
	conn := must(pgx.Connect(ctx, os.Getenv("DATABASE_URL")))
	sql := map[string]string{
		"query": "SELECT note FROM orders WHERE id = $1 AND note <> $2",
		"write": "INSERT INTO credits (id, note) VALUES ($1, $2)",
	}[args[0]]
	fmt.Println(interleave(1000, func() float64 {
		id++
		return timed(func() { must(conn.Exec(ctx, sql, id, "store credit")) })
	})[0])
}
