//go:build ignore

// Generate writes rules.tsv from the given version of gitleaks.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

const module = "github.com/zricethezav/gitleaks/v8"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	download := exec.Command("go", "mod", "download", "-json", module+"@"+os.Args[1])
	download.Dir = os.TempDir() // outside this module, whose go.sum must not change
	var source struct{ Dir string }
	if err := json.Unmarshal(must(download.Output()), &source); err != nil {
		log.Fatal(err)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# Made by go generate from the rules of %s %s, under this licence:\n#\n", module, os.Args[1])
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(source.Dir, "LICENSE"))))) {
		fmt.Fprintln(&out, strings.TrimSpace("# "+line))
	}
	config := string(must(os.ReadFile(filepath.Join(source.Dir, "config", "gitleaks.toml"))))
	for _, entry := range strings.Split(config, "\n[[rules]]\n")[1:] {
		id, pattern := setting(entry, "id"), setting(entry, "regex")
		if pattern == "" || setting(entry, "path") != "" || unfit.MatchString(id) {
			continue
		}
		key := keyIn(must(syntax.Parse(pattern, syntax.Perl)))
		prefixes, _ := prefixesOf(key)
		prefixes = slices.Compact(prefixes)
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return !usablePrefix.MatchString(prefix) }) {
			fmt.Fprintf(&out, "%s\t%s\t%s\t%s\n", id, strings.Join(prefixes, " "),
				cmp.Or(setting(entry, "entropy"), "0"), key)
		}
	}
	if err := os.WriteFile("rules.tsv", []byte(out.String()), 0o644); err != nil {
		log.Fatal(err)
	}
}

var (
	// unfit names the rules that match no secret, a whole command or URL, or only a key's first part.
	unfit        = regexp.MustCompile(`public|^jwt|^curl|-url$|short-lived`)
	usablePrefix = regexp.MustCompile(`^[[:alnum:]][\w.~-]{2,}$`)
)

func setting(entry, key string) string {
	found := regexp.MustCompile(`(?m)^` + key + ` = (?:'''(.*)'''|"(.*)"|(.*))$`).FindStringSubmatch(entry)
	if found == nil {
		return ""
	}
	return found[1] + found[2] + found[3]
}

// keyIn drops what a pattern asks of the text around the key.
func keyIn(re *syntax.Regexp) *syntax.Regexp {
	if re.Op != syntax.OpConcat {
		return re
	}
	re.Sub = slices.DeleteFunc(re.Sub, func(sub *syntax.Regexp) bool { return sub.Op == syntax.OpWordBoundary })
	if re.Sub[0].Op == syntax.OpCapture {
		return re.Sub[0].Sub[0]
	}
	return re
}

// prefixesOf lists the ways in which a match can begin, and reports whether those are the whole of it.
func prefixesOf(re *syntax.Regexp) (prefixes []string, whole bool) {
	const most = 12
	switch re.Op {
	case syntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 {
			return slices.Compact([]string{strings.ToLower(text), strings.ToUpper(text)}), false
		}
		return []string{text}, true
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for c := re.Rune[i]; c <= re.Rune[i+1] && len(prefixes) <= most; c++ {
				prefixes = append(prefixes, string(c))
			}
		}
		if len(prefixes) <= 4 {
			return prefixes, true
		}
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			some, all := prefixesOf(sub)
			prefixes, whole = append(prefixes, some...), whole && all
		}
		return prefixes, whole
	case syntax.OpConcat:
		prefixes = []string{""}
		for _, sub := range re.Sub {
			next, all := prefixesOf(sub)
			if len(prefixes)*len(next) > most {
				return prefixes, false
			}
			var longer []string
			for _, prefix := range prefixes {
				for _, more := range next {
					longer = append(longer, prefix+more)
				}
			}
			if prefixes = longer; !all {
				return prefixes, false
			}
		}
		return prefixes, true
	}
	return []string{""}, false
}
