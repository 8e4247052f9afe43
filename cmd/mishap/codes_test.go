package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/docs"
	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

func TestCodesAreDistinctAndWellFormed(t *testing.T) {
	taken, owners := map[event.Code]bool{}, []string{""}
	for _, invariant := range invariants.All() {
		taken[event.Code(invariant.Name)] = true
		owners = append(owners, invariant.Name)
	}
	form := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for _, code := range event.Codes() {
		if taken[code.Name] || !form.MatchString(string(code.Name)) || code.Meaning == "" || !slices.Contains(owners, code.Invariant) {
			t.Errorf("%+v needs a name of its own, a meaning, and a real invariant or none", code)
		}
		taken[code.Name] = true
	}
}

func TestEachCodeHasOneExplanationUnderItsInvariant(t *testing.T) {
	entries, sentenceEnd := map[event.Code]int{}, regexp.MustCompile(`\.( |$)`)
	for _, entry := range docs.Explanations() {
		entries[event.Code(entry.Code)]++
		code, known := event.Code(entry.Code).Info()
		switch sentences := len(sentenceEnd.FindAllString(entry.Text, -1)); {
		case !known:
			t.Errorf("docs/codes.md explains %q, which is no code", entry.Code)
		case code.Invariant != entry.Section && (code.Invariant != "" || !strings.Contains(strings.ToLower(entry.Section), "doubts")):
			t.Errorf("docs/codes.md has %s under %q", entry.Code, entry.Section)
		case sentences < 2 || sentences > 4:
			t.Errorf("docs/codes.md explains %s in %d sentences, want two to four", entry.Code, sentences)
		}
	}
	for _, code := range event.Codes() {
		if n := entries[code.Name]; n != 1 {
			t.Errorf("docs/codes.md has %d entries for %s; write one that says what happened, why it matters and what to do", n, code.Name)
		}
	}
}

// Many doubts need a broken machine to be raised, so this reads the source.
func TestEveryDoubtAndViolationIsGivenACodeFromTheCatalogue(t *testing.T) {
	positions, seen := token.NewFileSet(), 0
	for path := range strings.Lines(goList(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./...")) {
		file, err := parser.ParseFile(positions, strings.TrimSpace(path), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			for node := range ast.Preorder(declaration) {
				literal, ok := node.(*ast.CompositeLit)
				if !ok || len(literal.Elts) == 0 || !needsCode(literal) {
					continue
				}
				seen++
				code := field(literal, "Code")
				if _, spelledOut := code.(*ast.BasicLit); spelledOut || code == nil && !assignsCode(declaration) {
					t.Errorf("%s: give it one of the codes in tape/event", positions.Position(literal.Pos()))
				}
			}
		}
	}
	if seen == 0 {
		t.Error("found no doubt or violation to look at")
	}
}

func needsCode(literal *ast.CompositeLit) bool {
	return literal.Type != nil &&
		slices.Contains([]string{"event.Doubt", "Violation", "invariants.Violation"}, types.ExprString(literal.Type))
}

func field(literal *ast.CompositeLit, name string) ast.Expr {
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(pair.Key) == name {
			return pair.Value
		}
	}
	return nil
}

func assignsCode(declaration ast.Decl) bool {
	for node := range ast.Preorder(declaration) {
		if assignment, ok := node.(*ast.AssignStmt); ok && strings.HasSuffix(types.ExprString(assignment.Lhs[0]), ".Code") {
			return true
		}
	}
	return false
}
