package config

import (
	"strings"
	"testing"
)

func TestAContainerOrRequestCanOnlyLeadToWhatMishapStarted(t *testing.T) {
	for text, want := range map[string]string{
		`containers: [{image: i, port: 1, variable: V, url: "redis://cache.example/{address}"}]`: "for the host and port",
		`containers: [{image: i, port: 70000, variable: V}]`:                                     "listens on",
		`containers: [{image: i, port: 1}]`:                                                      "name the variable",
		`containers: [{port: 1, variable: V}]`:                                                   "name the image",
		`drill: {request: {path: "http://service.example/tasks"}}`:                               "mishap picks the host",
	} {
		if _, err := Parse(Name, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
