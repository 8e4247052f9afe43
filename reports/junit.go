package reports

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/mishap-dev/mishap/reports/result"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Suite   struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Time     float64     `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes a test of each invariant and each finding, not of each run:
// their names are stable, and there are few of them however long the job.
// Violations are failures, and whatever makes a result inconclusive is an error.
func (r *report) writeJUnit(w io.Writer) error {
	var file junitSuites
	suite := &file.Suite
	suite.Name = plain("mishap " + r.Verb)
	suite.Time = float64(r.ElapsedMS) / 1000
	add := func(class, name string, c junitCase) {
		c.Class = plain("mishap." + r.Verb + "." + class)
		c.Name = plain(name)
		suite.Cases = append(suite.Cases, c)
		suite.Tests++
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	problem := func(message, text string) *junitProblem { return &junitProblem{plain(message), text} }

	for _, c := range r.Invariants {
		if c.Status == result.NotExercised {
			why := joinSet(": it needs ", "not exercised", c.Needs)
			add("invariants", c.Name, junitCase{Skipped: problem(why, "")})
		} else if c.Violated == 0 {
			add("invariants", c.Name, junitCase{})
		}
	}
	for _, f := range slices.Concat(r.Violations, r.Flaky, r.Accepted) {
		c := junitCase{Failure: problem(f.Message, r.findingText(&f))}
		if f.Accepted != "" {
			c = junitCase{Skipped: problem("accepted: "+f.Accepted, "")}
		} else if f.Flaky {
			c = junitCase{Error: c.Failure}
		}
		add("invariants", joinSet(": ", f.Invariant, joinSet(", ", f.Subject, causeBeyondCode(&f), string(f.Code))), c)
	}
	for _, d := range r.AllDoubts() {
		c := junitCase{Error: problem(d.Reason, r.doubtText(&d))}
		if d.Accepted != "" {
			c = junitCase{Skipped: problem("accepted: "+d.Accepted, "")}
		}
		add("inconclusive", strings.Join(d.Reasons(), "; "), c)
	}
	for _, gap := range r.gaps() {
		add("inconclusive", gap, junitCase{Error: problem(gap, "")})
	}
	for _, group := range r.skips() {
		add("skipped", group.reason, junitCase{Skipped: problem(some(group.scenarios, 100), "")})
	}

	text, err := xml.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}
