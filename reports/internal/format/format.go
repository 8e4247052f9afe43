// Package format writes numbers and lists the same way in every report.
package format

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Count gives "1 run" or "1,204 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number separates thousands.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Span gives a length of time to about three digits.
func Span(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1)
}

// SpanMS is [Span] for milliseconds.
func SpanMS(ms int64) string { return Span(time.Duration(ms) * time.Millisecond) }

// Percent words a share of 1.
func Percent(share float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", share*100), ".0") + "%"
}

// Ratio is 0 for a share of nothing.
func Ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
