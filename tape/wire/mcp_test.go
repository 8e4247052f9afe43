package wire_test

import (
	"strings"
	"testing"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const rpc = `{"jsonrpc":"2.0",`

func TestDecodeMCP(t *testing.T) {
	for body, want := range map[string]wire.MCPMessage{
		rpc + `"id":"x","method":"tools/call","params":{"name":"f","arguments":{"n":1}}}`: {ID: `"x"`, Method: "tools/call", Tool: "f", Arguments: `{"n":1}`},
		rpc + `"id":0,"method":"tools/call","params":{"name":"f"}}`:                       {ID: "0", Method: "tools/call", Tool: "f", Arguments: `{}`},
		rpc + `"id":1,"method":"resources/read","params":{"uri":"u"}}`:                    {ID: "1", Method: "resources/read", Arguments: `{"uri":"u"}`},
		rpc + `"method":"notifications/initialized"}`:                                     {Method: "notifications/initialized"},
		rpc + `"id":2,"result":{"roots":[]}}`:                                             {ID: "2", Arguments: `{"roots":[]}`},
		rpc + `"id":1,"method":"eth_sendTransaction"}`:                                    {},
		`{"id":1,"method":"ping"}`:                                                        {},
	} {
		got, ok := wire.DecodeMCP([]byte(body))
		equal(t, want, got)
		equal(t, want != wire.MCPMessage{}, ok)
	}
}

func TestDecodeMCPResult(t *testing.T) {
	const tools = `{"tools":[{"name":"a","annotations":{"readOnlyHint":true}},{"name":"b","annotations":{"idempotentHint":true}},{"name":"c"}]}`
	progress := "id: 1\ndata:\n\n" + sse(rpc+`"method":"notifications/progress"}`)
	for body, want := range map[string]wire.Result{
		string(bodyOf(wire.EncodeMCPResult("1", "no", true))):                         {Text: "no", IsError: true, Complete: true},
		string(bodyOf(wire.EncodeMCPError("1", -32603, "no"))):                        {Text: "no", IsError: true, Complete: true},
		string(bodyOf(wire.EncodeMCPRaw("1", "{\n\"structuredContent\":{\"n\":1}}"))): {Text: `{"n":1}`, Complete: true},
		progress: {},
		progress + sse(rpc+`"id":1,"result":`+tools+`}`): {Complete: true, Tools: []wire.OfferedTool{
			{Name: "a", Class: event.Read}, {Name: "b", Class: event.Idempotent}, {Name: "c", Class: event.Write},
		}},
	} {
		got, ok := wire.DecodeMCPResult([]byte(body))
		equal(t, want, got)
		equal(t, true, ok)
	}
	_, ok := wire.DecodeMCPResult([]byte(`{"result":{}}`))
	equal(t, false, ok)
}

func TestReplaceMCPIDChangesOnlyTheResponse(t *testing.T) {
	for _, body := range []string{
		"\n" + rpc + `"result":{"id":1}, "id" : ID}`,
		"event: message\r\n" + sse(rpc+`"id":1,"method":"roots/list"}`, rpc+"\r\ndata: "+`"id":ID,"result":{}}`),
	} {
		recorded := []byte(strings.ReplaceAll(body, "ID", "1"))
		equal(t, strings.ReplaceAll(body, "ID", `"new"`), string(wire.ReplaceMCPID(recorded, `"new"`)))
		equal(t, strings.ReplaceAll(body, "ID", "1"), string(recorded))
	}
}
