// Package refund holds the refund agent on openai-go, naive and careful. Each is
// a function of its HTTP client and URLs, so a test can run it in-process.
package refund

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/openai/openai-go/v3"
)

const (
	orderID = "A100"
	task    = "Refund order " + orderID + " in full, then e-mail the customer the refund's id."
)

// arguments are those of all three tools.
type arguments struct {
	Order  string  `json:"order"`
	Amount float64 `json:"amount,omitzero"`
	To     string  `json:"to,omitzero"`
	Body   string  `json:"body,omitzero"`
}

func firstRequest() openai.ChatCompletionNewParams {
	text, number := map[string]string{"type": "string"}, map[string]string{"type": "number"}
	return openai.ChatCompletionNewParams{
		Model:    "gpt-4o-mini",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(task)},
		Tools: []openai.ChatCompletionToolUnionParam{
			tool("lookup_order", "Look up an order", map[string]any{"order": text}),
			tool("refund", "Refund an order", map[string]any{"order": text, "amount": number}),
			tool("send_email", "E-mail the customer", map[string]any{"order": text, "to": text, "body": text}),
		},
	}
}

func tool(name, description string, properties map[string]any) openai.ChatCompletionToolUnionParam {
	return openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
		Name:        name,
		Description: openai.String(description),
		Parameters:  openai.FunctionParameters{"type": "object", "properties": properties},
	})
}

func shopRequest(ctx context.Context, shopURL, tool string, args arguments) (*http.Request, error) {
	if tool == "lookup_order" {
		return http.NewRequestWithContext(ctx, http.MethodGet, shopURL+"/orders/"+url.PathEscape(args.Order), nil)
	}
	path, ok := map[string]string{"refund": "/refunds", "send_email": "/emails"}[tool]
	if !ok {
		return nil, fmt.Errorf("there is no tool %s", tool)
	}
	body, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, shopURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}
