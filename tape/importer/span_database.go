package importer

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/statement"
)

// documentWrites are the operations of databases without SQL that change a collection, as a part of their names.
var documentWrites = []string{"insert", "update", "delete", "replace", "modify", "put", "write", "remove", "create", "upsert"}

func (s *span) query() string {
	return s.attributes.text("db.query.text", "db.statement", "db.operation.name", "db.operation")
}

// statement returns what a database span does: the first write in its query, or else its first statement.
func (s *span) statement() *statement.Statement {
	a := s.attributes
	all := statement.Parse(cmp.Or(s.query(), s.name), func(string) bool { return false })
	if i := slices.IndexFunc(all, func(s *statement.Statement) bool { return s.Kind == statement.Write }); i >= 0 && all[i].Target != "" {
		return all[i]
	}
	operation := strings.ToLower(a.text("db.operation.name", "db.operation"))
	table := a.text("db.collection.name", "db.sql.table", "db.mongodb.collection")
	if table != "" && containsAny(operation, documentWrites...) {
		return &statement.Statement{Kind: statement.Write, Verb: strings.ToUpper(operation), Target: table}
	}
	if len(all) == 0 || all[0].Kind == statement.Write {
		return new(statement.Statement)
	}
	return all[0]
}

// databaseExchange returns none for a span that only connects, or steers a transaction.
func (s *span) databaseExchange(arguments string) exchange {
	a, does := s.attributes, s.statement()
	if does.Kind != statement.Write && (does.Kind != statement.Other || s.query() == "") {
		return exchange{}
	}
	wire, database := a.text("db.system.name", "db.system"), a.text("db.namespace", "db.name")
	if wire == "postgresql" {
		wire = "postgres"
	}
	verb, _, _ := strings.Cut(strings.Join(strings.Fields(s.query()), " "), " ")
	request := &event.Request{
		Peer: event.Tool, Wire: wire, Name: strings.ToUpper(verb) + " " + cmp.Or(database, wire), Class: event.Read,
		Resource: cmp.Or(database, wire), URL: wire + "://" + url.PathEscape(database) + "/" + url.PathEscape(does.Target),
	}
	if does.Kind == statement.Write {
		request.Name, request.Table, request.Class = does.Verb+" "+does.Target, does.Target, event.Write
		if request.Removes = does.Verb == "DELETE" || does.Verb == "TRUNCATE"; does.Repeatable {
			request.Class = event.Idempotent
		}
	} else if wire == "redis" || wire == "valkey" || wire == "memcached" {
		request.Peer, request.Class = event.Store, "" // a cache or a queue, whose commands are not told apart
	}
	if !gjson.Valid(arguments) {
		arguments = "{}"
	}
	x := exchange{
		end:     event.Whole,
		request: message{body: fmt.Appendf(nil, `{"sql":%s,"values":%s}`, event.ValueJSON(s.query()), arguments)},
		traced:  &tracing{facts: request, effect: event.Applied, decided: true},
	}
	if s.failed {
		s.failWrite(&x)
	}
	return x
}

// failWrite gives a write this span's failure. A server that answered with an error has not applied it.
func (s *span) failWrite(x *exchange) {
	x.traced.failed, x.traced.effect = true, ""
	x.reply.body = []byte(s.attributes.text("exception.message", "error.type"))
	if x.end = s.ending(); x.end != event.Refused && s.brokeOff() {
		x.traced.effect = event.Unknown
	} else if x.end != event.Refused {
		x.end = event.Whole
	}
}

// endTransaction lets a commit or a rollback decide the writes before it. It reports whether they are settled.
func (s *span) endTransaction(all []made, writes []int) bool {
	kind := s.statement().Kind
	for _, i := range writes {
		switch x := &all[i].exchange; {
		case x.traced.failed:
		case kind == statement.Rollback:
			x.traced.effect = ""
		case kind == statement.Commit && s.failed:
			s.failWrite(x)
		}
	}
	return kind == statement.Begin || kind == statement.Commit || kind == statement.Rollback
}
