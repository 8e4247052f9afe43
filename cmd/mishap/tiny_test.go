package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/wire"
)

const tinyKey = "sk-tiny-0123456789abcdefghij"

// tinyServices runs its arguments as a command beside a model and a shop, so
// that the scripts need nothing but Go.
func tinyServices() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		request, isModel := wire.Recognize(r.URL.String(), body)
		if !isModel {
			fmt.Fprint(w, `{"id":"re_1001"}`)
			return
		}
		answer := &event.Answer{ID: "a", Finish: event.FinishStop, Text: "Refunded in full."}
		if len(request.Messages) == 1 {
			answer.Text, answer.Calls = "", []event.ToolCall{{ID: "call_1", Name: "refund", Arguments: `{"order":"A100","amount":49.99}`}}
		}
		encoded, _ := wire.OpenAIChat.EncodeAnswer(request, answer)
		_, _ = w.Write(bytes.Join(encoded.Chunks, nil))
	}))
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Env = append(os.Environ(), "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY="+tinyKey, "SHOP_URL="+server.URL+"/shop")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if exit, ok := errors.AsType[*exec.ExitError](command.Run()); ok {
		os.Exit(exit.ExitCode())
	}
}

// tinyAgent refunds an order. With the argument "keyed" it sends an idempotency key, and with "twice" it
// refunds twice.
// If TINY_LOCKED is set, its tool fails after the refund.
func tinyAgent() {
	if os.Getenv("OPENAI_API_KEY") == "" {
		log.Fatal("no key")
	}
	request := &wire.Request{Model: "m", Tools: []wire.Tool{{Name: "refund", Schema: "{}"}}, Messages: []wire.Message{{Role: wire.User, Text: "Refund A100."}}}
	for range 5 {
		answer, ok := wire.OpenAIChat.DecodeAnswer(tinyPost(os.Getenv("OPENAI_BASE_URL")+"/chat/completions", wire.OpenAIChat.EncodeRequest(request)))
		if !ok {
			break
		}
		if len(answer.Calls) == 0 {
			fmt.Println(answer.Text)
			return
		}
		result := wire.ToolResult{ID: answer.Calls[0].ID, Content: string(tinyPost(os.Getenv("SHOP_URL")+"/refunds", []byte(answer.Calls[0].Arguments)))}
		if slices.Contains(os.Args, "twice") {
			tinyPost(os.Getenv("SHOP_URL")+"/refunds", []byte(answer.Calls[0].Arguments))
		}
		if locked := os.Getenv("TINY_LOCKED"); locked != "" {
			result.Content = "Error: " + locked + " is locked"
		}
		request.Messages = append(request.Messages,
			wire.Message{Role: wire.Assistant, Calls: answer.Calls}, wire.Message{Role: wire.User, Results: []wire.ToolResult{result}})
	}
	os.Exit(1)
}

func tinyPost(url string, body []byte) []byte {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
	if locker := os.Getenv("LOCKER"); locker != "" {
		request.Header.Set("X-Locker", locker)
	}
	if slices.Contains(os.Args, "keyed") {
		request.Header.Set("Idempotency-Key", "refund-A100")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return []byte("failed")
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return reply
}
