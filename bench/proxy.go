package main

import (
	"bufio"
	"bytes"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	connections = 16
	loadFor     = time.Second

	streams      = 100
	streamEvents = 100
	streamPause  = 20 * time.Millisecond
)

func serveUpstream([]string) {
	mux := http.NewServeMux()
	mux.HandleFunc("/", answer)
	mux.HandleFunc("/stream/", streamClock)
	serve(mux)
}

func serveReverseProxy(args []string) {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(args[0])))
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	serve(proxy)
}

// startRecording starts a proxy that knows the secret and writes a fresh tape.
func startRecording(upstream *server) *server {
	check(os.Setenv("OPENAI_API_KEY", secret))
	check(os.RemoveAll("proxy.tape"))
	return startProxy("--upstream", upstream.URL, "-o", "proxy.tape")
}

func recordingRate() {
	upstream := startServer(self, "--upstream")
	defer upstream.stop()
	for _, kind := range []struct{ name, path string }{{"tool", toolPath}, {"model", modelPath}} {
		rates := interleave(5,
			func() float64 { return rateThrough(startRecording(upstream), kind.path) },
			func() float64 { return rateThrough(startServer(self, "--reverse-proxy", upstream.URL), kind.path) })
		if taped := must(os.ReadFile("proxy.tape")); len(taped) < 1e6 || bytes.Contains(taped, []byte(secret)) {
			log.Panic("the proxy did not record, or did not redact")
		}
		printGoal("`proxy` recording 1 KB "+kind.name+" calls", fmt.Sprintf("%.0f calls/s", rates[0]),
			fmt.Sprintf("ReverseProxy, %.0f calls/s", rates[1]), rates[0]/rates[1], "≥ 1", rates[0] >= rates[1])
	}
}

// rateThrough loads a proxy, and stops it. It writes to bare sockets, to leave the cores to the proxy.
func rateThrough(proxy *server, path string) (perSecond float64) {
	defer proxy.stop()
	address := strings.TrimPrefix(proxy.URL, "http://")
	var calls atomic.Int64
	var clients sync.WaitGroup
	began := time.Now()
	for range connections {
		conn := must(net.Dial("tcp", address))
		clients.Go(func() {
			defer conn.Close()
			for replies := bufio.NewReader(conn); time.Since(began) < loadFor; {
				body := requestBody(path, int(calls.Add(1)))
				must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
					"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, address, secret, len(body), body))
				drain(http.ReadResponse(replies, nil))
			}
		})
	}
	clients.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds()
}

// streamClock streams an answer whose every event says when it was sent.
func streamClock(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for range streamEvents {
		time.Sleep(streamPause)
		writeDelta(w, fmt.Sprintf(`{"content":"@%d@"}`, time.Now().UnixNano()), "null")
		check(http.NewResponseController(w).Flush())
	}
	endStream(w, "stop")
}

func streamDelay() {
	upstream := startServer(self, "--upstream")
	defer upstream.stop()
	proxy := startRecording(upstream)
	defer proxy.stop()
	delays := interleave(3, func() float64 { return slowEvent(proxy) }, func() float64 { return slowEvent(upstream) })
	printGoal("Delay of a streamed event, 99th percentile", duration(delays[0]), "direct, "+duration(delays[1]), 0,
		"< 1 ms more", delays[0]-delays[1] < 0.001)
}

// slowEvent is the 99th percentile of the time from sending an event to reading it.
func slowEvent(from *server) (seconds float64) {
	delays := make([][]float64, streams)
	var readers sync.WaitGroup
	for i := range delays {
		readers.Go(func() {
			response, err := http.DefaultClient.Do(newRequest(from.URL+"/stream", modelPath, i))
			check(err)
			defer response.Body.Close()
			for lines := bufio.NewScanner(response.Body); lines.Scan(); {
				if parts := strings.Split(lines.Text(), "@"); len(parts) == 3 {
					delays[i] = append(delays[i], time.Since(time.Unix(0, must(strconv.ParseInt(parts[1], 10, 64)))).Seconds())
				}
			}
		})
		time.Sleep(streamPause / streams)
	}
	readers.Wait()
	all := slices.Concat(delays...)
	if len(all) != streams*streamEvents {
		log.Panicf("only %d events arrived", len(all))
	}
	return quantile(all, 0.99)
}
