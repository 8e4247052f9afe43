package gateway

import (
	"cmp"
	"context"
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
	case r.Method == http.MethodPost && r.URL.Path == "/write/begin":
		g.beginWrite(w, r)
	case r.Method == http.MethodPost && r.URL.Path == "/write/end":
		g.endWrite(w, r)
	default:
		const usage = "MISHAP_URL takes POST /point/NAME, POST /report, POST /write/begin and POST /write/end."
		g.refuse(event.CodeBadReport, "",
			fmt.Sprintf("the agent sent %s %.100q to MISHAP_URL", r.Method, r.URL.Path), usage)
		http.Error(w, usage, http.StatusNotFound)
	}
}

func (g *Gateway) point(w http.ResponseWriter, r *http.Request, name string) {
	_, _ = io.Copy(io.Discard, r.Body) // the server notices a closed connection only after the body
	query := r.URL.Query()
	point := event.Point{
		Site:  cmp.Or(event.Site(query.Get("site")), event.Named),
		Name:  name,
		After: query.Has("after"),
	}
	isWrite := point.Site == event.LedgerWrite || point.Site == event.CheckpointWrite
	if !isWrite && (point.After || point.Site != event.Named && point.Site != event.StoreAccess) {
		g.badRequest(w, fmt.Sprintf("the agent sent the point %.100q to MISHAP_URL", r.URL.RequestURI()),
			"A point's site is ledger, checkpoint or store, and only the first two take after.")
		return
	}
	switch err := g.link.Point(r.Header.Get(proxy.TaskHeader), point); {
	case errors.Is(err, proxy.ErrSevered):
		<-r.Context().Done() // the agent dies here, without an answer to act on
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

// beginWrite answers once the task may write to the store.
func (g *Gateway) beginWrite(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	task := r.Header.Get(proxy.TaskHeader)
	if g.Writes.open.Acquire(r.Context(), 1) != nil {
		return
	}
	end := g.store.begin(r.Context(), task)
	if end == nil {
		g.Writes.open.Release(1)
		return
	}
	// A start that dies in a write ends it too.
	writing, ended := context.WithCancel(g.ctx)
	g.ends.Store(task, ended)
	context.AfterFunc(writing, func() {
		end()
		g.Writes.open.Release(1)
	})
	w.WriteHeader(http.StatusNoContent)
}

func (g *Gateway) endWrite(w http.ResponseWriter, r *http.Request) {
	end, begun := g.ends.LoadAndDelete(r.Header.Get(proxy.TaskHeader))
	if !begun {
		g.badRequest(w, "the agent ended a write that it had not begun", "Post to /write/begin first.")
		return
	}
	end.(context.CancelFunc)()
	w.WriteHeader(http.StatusNoContent)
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
		g.badRequest(w, "the agent sent a report that cannot be read: "+err.Error(),
			"Correct what it posts to MISHAP_URL/report.")
		return
	}
	task = cmp.Or(task, r.Header.Get(proxy.TaskHeader))
	if _, writing := g.ends.Load(task); writing {
		g.link.ReportLasting(task, *report) // a kill waits for it
	} else {
		g.link.Report(task, *report)
	}
	w.WriteHeader(http.StatusNoContent)
}

func (g *Gateway) badRequest(w http.ResponseWriter, reason, remedy string) {
	g.refuse(event.CodeBadReport, "", reason, remedy)
	http.Error(w, reason, http.StatusBadRequest)
}
