package redact

import (
	"iter"
	"regexp"
	"strings"
)

var settingField = regexp.MustCompile(`(?i)(name|key|setting|id|code)$`)

// FieldName returns what to call a field of a row, given the row's texts. The value of a secret
// setting, as in {"name":"api_key","value":...}, takes that name, since redaction goes by names.
func FieldName(field string, texts iter.Seq2[string, string]) string {
	if strings.HasSuffix(strings.ToLower(field), "value") {
		for other, text := range texts {
			if other != field && settingField.MatchString(other) && SecretName(text) {
				return text
			}
		}
	}
	return field
}
