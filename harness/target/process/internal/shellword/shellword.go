// Package shellword lets a value reach a line for the shell as data.
package shellword

import "strings"

// ToVariable puts a reference to a variable wherever the line has a word, in the quotes that the place needs.
// A longer name or number that only holds the word stays as it is.
func ToVariable(line, word, variable string) string {
	references := map[byte]string{0: `"${` + variable + `}"`, '"': `${` + variable + `}`, '\'': `'"${` + variable + `}"'`}
	var changed strings.Builder
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(line):
			changed.WriteByte(c)
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case word != "" && strings.HasPrefix(line[i:], word) && !inName(line, i-1) && !inName(line, i+len(word)):
			changed.WriteString(references[quote])
			i += len(word) - 1
			continue
		}
		changed.WriteByte(line[i])
	}
	return changed.String()
}

func inName(line string, i int) bool {
	if i < 0 || i >= len(line) {
		return false
	}
	c := line[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
