// Package docs gives the program the part of the manual that it prints, so that the text exists once.
package docs

import (
	_ "embed"
	"regexp"
	"strings"
)

//go:embed codes.md
var codesPage string

// An Explanation is one entry of codes.md.
type Explanation struct {
	Code string
	// Section is the heading that it stands under: for a finding, its invariant.
	Section string
	// Text is one line, with each link reduced to its words.
	Text string
	// Links are where those led, from the root of the repository.
	Links []string
}

// Explanations returns the entries in the page's order.
func Explanations() (all []Explanation) {
	link := regexp.MustCompile(`\[([^]]+)\]\(([^)]+)\)`)
	page := strings.ReplaceAll(codesPage, "\r\n", "\n") // Git may check it out so
	for _, section := range strings.Split(page, "\n## ")[1:] {
		heading, _, _ := strings.Cut(section, "\n")
		for _, entry := range strings.Split(section, "\n### ")[1:] {
			code, body, _ := strings.Cut(entry, "\n")
			body = strings.Join(strings.Fields(body), " ")
			e := Explanation{Code: code, Section: heading, Text: link.ReplaceAllString(body, "$1"), Links: []string{}}
			for _, match := range link.FindAllStringSubmatch(body, -1) {
				e.Links = append(e.Links, "docs/"+match[2])
			}
			all = append(all, e)
		}
	}
	return all
}
