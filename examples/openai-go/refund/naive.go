package refund

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// Naive is the SDK's tool-calling loop with default settings. It returns the model's answer.
func Naive(ctx context.Context, client *http.Client, modelURL, shopURL string) (string, error) {
	model := openai.NewClient(option.WithHTTPClient(client), option.WithBaseURL(modelURL))
	params := firstRequest()
	for {
		completion, err := model.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		message := completion.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}

		params.Messages = append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			var args arguments
			if err := json.Unmarshal([]byte(call.Function.Arguments), &args); err != nil {
				return "", err
			}
			result, err := callShop(ctx, client, shopURL, call.Function.Name, args)
			if err != nil {
				result = "Error: " + err.Error()
			}
			params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
		}
	}
}

func callShop(ctx context.Context, client *http.Client, shopURL, tool string, args arguments) (string, error) {
	request, err := shopRequest(ctx, shopURL, tool, args)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("the shop answered %d", response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
