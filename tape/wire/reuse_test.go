package wire

import (
	"strings"
	"testing"
)

func TestToolListsOfOneLengthStayApart(t *testing.T) {
	for _, name := range []string{"refund", "cancel", "refund"} {
		body := `{"messages":[],"tools":[{"type":"function","function":{"name":"` + name + `"}}]}`
		request, ok := OpenAIChat.DecodeRequest("/chat/completions", []byte(body))
		if !ok || len(request.Tools) != 1 || request.Tools[0].Name != name {
			t.Fatalf("want the tool %s, got %+v", name, request)
		}
		request.Tools[0].Name = "changed by a caller"
	}
}

func TestLinesOfAnyLengthEndWhereTheyShould(t *testing.T) {
	for length := range 600 {
		for _, ending := range []string{"\n", "\r", "\r\n", ""} {
			want := strings.Repeat("x", length)
			if line, next := lineAt("a"+want+ending, 1); line != want || next != 1+length+len(ending) {
				t.Fatalf("%d bytes and %q gave %d bytes, and the next line at %d", length, ending, len(line), next)
			}
		}
	}
}
