package event

import "strings"

// Shorten fits a text for an event. It cuts between words, so that no part of a secret is left unrecognised.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:max(strings.LastIndexByte(text[:limit], ' '), 0)] + " …"
}
