// Command openai-go runs the refund agent on the official Go SDK.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"

	"github.com/mishap-dev/mishap/examples/openai-go/refund"
)

func main() {
	careful := flag.Bool("careful", false, "run the careful version")
	flag.Parse()
	agent := refund.Naive
	if *careful {
		agent = refund.Careful
	}

	modelURL := cmp.Or(os.Getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1")
	shopURL := cmp.Or(os.Getenv("SHOP_URL"), "https://shop.example")
	answer, err := agent(context.Background(), http.DefaultClient, modelURL, shopURL)
	if err != nil {
		fmt.Fprintln(os.Stderr, "gave up:", err)
		os.Exit(1)
	}
	fmt.Println(answer)
}
