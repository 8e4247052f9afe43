package gateway

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/proxy"
	"github.com/mishap-dev/mishap/tape"
	"github.com/mishap-dev/mishap/tape/event"
)

const maxReport = 1 << 20

// control serves MISHAP_URL.
func (g *Gateway) control(w http.ResponseWriter, r *http.Request) {
	name, isPoint := strings.CutPrefix(r.URL.Path, "/point/")
	switch {
	case r.Method == http.MethodPost && isPoint && name != "":
		g.point(w, r, name)
	case r.Method == http.MethodPost && r.URL.Path == "/report":
		g.report(w, r)
	default:
		const usage = "MISHAP_URL takes POST /point/NAME and POST /report."
		g.refuse(event.CodeBadReport, "",
			fmt.Sprintf("the agent sent %s %.100q to MISHAP_URL", r.Method, r.URL.Path), usage)
		http.Error(w, usage, http.StatusNotFound)
	}
}

func (g *Gateway) point(w http.ResponseWriter, r *http.Request, name string) {
	_, _ = io.Copy(io.Discard, r.Body) // the server notices a closed connection only after the body
	switch err := g.link.Point("", event.Point{Site: event.Named, Name: name}); {
	case errors.Is(err, proxy.ErrSevered):
		<-r.Context().Done() // the agent dies here, without an answer to act on
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func (g *Gateway) report(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReport))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return // the agent was killed while it spoke
	}
	var task string
	var report *event.Report
	if err == nil {
		task, report, err = tape.ParseReport(body)
	}
	if err != nil {
		g.refuse(event.CodeBadReport, "",
			"the agent sent a report that cannot be read: "+err.Error(), "Correct what it posts to MISHAP_URL/report.")
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	g.link.Report(task, *report)
	w.WriteHeader(http.StatusNoContent)
}
