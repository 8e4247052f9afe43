package mcp

import (
	"fmt"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
)

// KeepAlive is the n-th event by which a server shows that it is still at work on a request: progress,
// if the client asked for that, and otherwise a ping in a comment. It is nil if the client could get neither.
func KeepAlive(r *event.Request, n int) []byte {
	message, _ := Decode(r.Body)
	streams := strings.Contains(r.Header.Get("Accept"), EventStream) && !OverStdio(r)
	if token := message.params.Get("_meta.progressToken").Raw; token != "" {
		return AsEvent(fmt.Sprintf(
			`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`, token, n))
	}
	if !streams || !message.IsRequest() {
		return nil
	}
	return []byte(": ping\n\n")
}
