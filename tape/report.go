package tape

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// ParseReport reads a report as an agent posts it: the fields of
// [event.Report] and an optional "task". "for" is in seconds, and "arguments"
// is JSON, or JSON text in a string.
func ParseReport(data []byte) (task string, report *event.Report, err error) {
	var posted struct {
		event.Report
		Task      string         `json:"task"`
		Arguments jsontext.Value `json:"arguments"`
	}
	data = bytes.TrimPrefix(data, []byte(scan.ByteOrderMark))
	if err := json.Unmarshal(data, &posted, jsonOptions(), json.MatchCaseInsensitiveNames(true)); err != nil {
		return "", nil, fmt.Errorf("bad report: %w", explainJSON(err))
	}
	report = &posted.Report
	if json.Unmarshal(posted.Arguments, &report.Arguments) != nil {
		report.Arguments = string(posted.Arguments)
	}
	switch {
	case report.Name == "":
		return "", nil, errors.New(`bad report: it needs a name, as in {"name":"breaker","state":"open"}`)
	case report.For < 0:
		return "", nil, errors.New(`bad report: "for" is negative`)
	}
	return posted.Task, report, nil
}
