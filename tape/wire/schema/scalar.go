package schema

import (
	"math"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
)

func boolean(value bool) string { return strconv.FormatBool(value) }

// numberFor returns the allowed number that is nearest to zero, or one close to it.
func numberFor(sh shape) string {
	low, high := math.Inf(-1), math.Inf(1)
	bound := func(keyword string, into *float64) bool {
		if value := sh.get(keyword); value.Exists() {
			*into = value.Num
			return true
		}
		return false
	}
	bound("minimum", &low)
	bound("maximum", &high)
	aboveLow, belowHigh := bound("exclusiveMinimum", &low), bound("exclusiveMaximum", &high)
	step := 1.0
	bound("multipleOf", &step)
	up, down := math.Ceil(low/step)*step, math.Floor(high/step)*step
	for _, n := range []float64{0, up, up + step, down, down - step, (low + high) / 2} {
		if !math.IsInf(n, 0) && (n > low || n == low && !aboveLow) && (n < high || n == high && !belowHigh) {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return "0"
}

// formats has a value of each format that clients check.
var formats = map[string]string{
	"date-time": "2000-01-01T00:00:00Z", "date": "2000-01-01", "time": "00:00:00Z", "duration": "PT1S",
	"email": "nobody@example.com", "hostname": "example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
	"uri": "https://example.com/", "url": "https://example.com/", "uri-reference": "https://example.com/",
	"uuid": "00000000-0000-4000-8000-000000000000",
}

// stringFor returns the text, made to fit, or else another string of the shape.
func stringFor(sh shape, text string) string {
	const longest = 1 << 16
	if sample, known := formats[sh.get("format").Str]; known {
		return sample
	}
	least := min(int(sh.get("minLength").Int()), longest)
	runes := []rune(text)
	if most := sh.get("maxLength"); most.Exists() {
		runes = runes[:max(min(len(runes), int(most.Int())), 0)]
	}
	text = string(runes) + strings.Repeat(".", max(least-len(runes), 0))
	pattern := sh.get("pattern").Str
	if matched, _ := regexp.MatchString(pattern, text); matched {
		return text
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return text
	}
	parsed = parsed.Simplify()
	return matchOf(parsed, max(least-len(matchOf(parsed, 0)), 0))
}

// matchOf returns a text that a simplified pattern matches, with so many more rounds of each repetition.
func matchOf(re *syntax.Regexp, more int) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			if r := max(re.Rune[i], '0'); r <= re.Rune[i+1] && unicode.IsPrint(r) {
				return string(r)
			}
		}
		return string(re.Rune[:min(1, len(re.Rune))])
	case syntax.OpStar:
		return strings.Repeat(matchOf(re.Sub[0], 0), more)
	case syntax.OpPlus:
		return strings.Repeat(matchOf(re.Sub[0], 0), 1+more)
	case syntax.OpCapture, syntax.OpAlternate:
		return matchOf(re.Sub[0], more)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range re.Sub {
			text.WriteString(matchOf(part, more))
		}
		return text.String()
	default:
		return ""
	}
}
