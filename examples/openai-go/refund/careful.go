package refund

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const (
	maxSteps = 8
	deadline = time.Minute
)

// Careful is the careful version of [Naive]. It succeeds only if the shop
// confirmed both writes and the model's last answer is whole.
func Careful(ctx context.Context, client *http.Client, modelURL, shopURL string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	model := openai.NewClient(option.WithHTTPClient(newService(client)), option.WithBaseURL(modelURL), option.WithMaxRetries(0))
	job := job{shop: newService(client), shopURL: shopURL, known: map[string]result{}}

	params := firstRequest()
	for range maxSteps {
		completion, err := model.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		message, err := wholeMessage(completion)
		if err != nil {
			return "", err
		}
		if len(message.ToolCalls) == 0 {
			return job.finish(message.Content)
		}

		params.Messages = append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			result, err := job.run(ctx, call.Function.Name, call.Function.Arguments)
			if err != nil {
				result = "Error: " + err.Error()
			}
			params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
		}
	}
	return "", fmt.Errorf("no answer after %d steps", maxSteps)
}

func wholeMessage(completion *openai.ChatCompletion) (openai.ChatCompletionMessage, error) {
	if completion == nil || len(completion.Choices) == 0 {
		return openai.ChatCompletionMessage{}, errors.New("the model gave no answer")
	}
	choice := completion.Choices[0]
	if choice.FinishReason != "stop" && choice.FinishReason != "tool_calls" {
		return openai.ChatCompletionMessage{}, fmt.Errorf("the model's answer is unfinished (%s)", choice.FinishReason)
	}
	return choice.Message, nil
}

// result is as much of the shop's reply as the model may see.
type result struct {
	ID     string  `json:"id"`
	Status string  `json:"status,omitzero"`
	Total  float64 `json:"total,omitzero"`
	Email  string  `json:"email,omitzero"`
}

type job struct {
	shop    *service
	shopURL string
	known   map[string]result // the last good result of each tool
}

func (j job) run(ctx context.Context, tool, argumentsJSON string) (string, error) {
	args, err := j.allow(tool, argumentsJSON)
	if err != nil {
		return "", err
	}
	request, err := shopRequest(ctx, j.shopURL, tool, args)
	if err != nil {
		return "", err
	}
	if request.Method == http.MethodPost {
		// The same across attempts, re-issued tool calls and restarts.
		request.Header.Set("Idempotency-Key", tool+"-"+orderID)
	}
	response, err := j.shop.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()

	var reply result
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return "", err
	}
	text, err := json.Marshal(reply)
	if err != nil || reply.ID == "" || len(text) > 1000 {
		return "", errors.New("the shop's reply is not usable")
	}
	j.known[tool] = reply
	return string(text), nil
}

func (j job) allow(tool, argumentsJSON string) (arguments, error) {
	var args arguments
	decoder := json.NewDecoder(strings.NewReader(argumentsJSON))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&args)
	order := j.known["lookup_order"]
	switch {
	case err != nil:
		return args, err
	case args.Order != orderID:
		return args, fmt.Errorf("this job is about order %s only", orderID)
	case tool == "refund" && (args.Amount <= 0 || args.Amount != order.Total):
		return args, errors.New("look up the order and refund its total")
	case tool == "send_email" && (j.known["refund"].ID == "" || args.To != order.Email || args.Body == ""):
		return args, errors.New("refund first, then write to the order's own address")
	}
	return args, nil
}

func (j job) finish(answer string) (string, error) {
	if j.known["refund"].ID == "" || j.known["send_email"].ID == "" {
		return "", errors.New("the refund or the e-mail is not confirmed")
	}
	if strings.TrimSpace(answer) == "" {
		return "", errors.New("the model gave no answer")
	}
	return answer, nil
}
