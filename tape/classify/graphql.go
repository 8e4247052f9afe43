package classify

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/mishap-dev/mishap/tape/apis"
	"github.com/mishap-dev/mishap/tape/event"
)

// maxGraphQLTokens bounds the parser's recursion.
const maxGraphQLTokens = 50_000

// graphQL reads a GraphQL request. It is named after its top-level fields,
// which say what it does; an operation's own name is the client's to choose.
func graphQL(request gjson.Result) (op operation, ok bool) {
	text, chosen := request.Get("query").Str, request.Get("operationName").Str
	if !strings.Contains(text, "{") {
		// A persisted query has only a name, and may be anything.
		return operation{name: chosen}, chosen != "" && request.Get("extensions.persistedQuery").Exists()
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, maxGraphQLTokens)
	if err != nil || len(document.Operations) == 0 {
		return op, false
	}
	definitions := document.Operations
	if definition := definitions.ForName(chosen); chosen != "" && definition != nil {
		definitions = ast.OperationList{definition}
	}
	op.class = event.Read
	var names []string
	for _, definition := range definitions {
		if definition.Operation != ast.Query {
			op.class = event.Write
		}
		for _, selection := range definition.SelectionSet {
			if field, isField := selection.(*ast.Field); isField {
				names = append(names, field.Name)
				if key := graphQLKey(field, request.Get("variables")); op.key == "" {
					op.key = key
				}
			}
		}
	}
	slices.Sort(names)
	op.name = strings.Join(slices.Compact(names), "+")
	return op, true
}

// graphQLKey finds a key among a field's arguments, or in Shopify's directive @idempotent(key: ...).
func graphQLKey(field *ast.Field, variables gjson.Result) string {
	var best candidate
	names := keyNames{api: apis.Default(), loosely: true}
	var visit func(name string, value *ast.Value)
	visit = func(name string, value *ast.Value) {
		switch rank := names.rank(name, names.api.KeyFields); value.Kind {
		case ast.Variable:
			best.offer(rank, name, variables.Get(value.Raw).String())
		case ast.StringValue, ast.IntValue:
			best.offer(rank, name, value.Raw)
		default:
			for _, child := range value.Children {
				visit(child.Name, child.Value)
			}
		}
	}
	for _, argument := range field.Arguments {
		visit(argument.Name, argument.Value)
	}
	for _, directive := range field.Directives {
		if key := directive.Arguments.ForName("key"); key != nil {
			visit(directive.Name, key.Value)
		}
	}
	return strings.Clone(best.value)
}
