package flight

import (
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mishap-dev/mishap/invariants"
	"github.com/mishap-dev/mishap/tape/event"
)

// figures are what Prometheus reads. No label holds a path or a task, since those have no end.
type figures struct {
	registry *prometheus.Registry

	calls, tokens, tasks, violations, doubts *prometheus.CounterVec
	crowdedOut, missed, unkept, diskErrors   prometheus.Counter
	openTasks, backlog                       prometheus.Gauge
	tapes, bytes                             *prometheus.GaugeVec
	failing, stalled                         atomic.Bool
}

func newFigures() *figures {
	f := &figures{registry: prometheus.NewRegistry()}
	f.registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(f.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: "mishap_" + name + "_total", Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: "mishap_" + name, Help: help}, labels)
	}
	f.calls = counter("calls", "Calls that have ended.", "upstream", "kind", "outcome")
	f.tokens = counter("tokens", "Tokens, as the models count them.", "direction")
	f.tasks = counter("tasks", "Tasks that have settled.", "verdict")
	f.violations = counter("violations", "Broken invariants.", "invariant", "code")
	f.doubts = counter("doubts", "Reasons that a task could not be judged in full.", "code")
	f.crowdedOut = counter("tasks_crowded_out", "Tasks that were settled early, to free memory.").WithLabelValues()
	f.missed = counter("calls_missed", "Calls that came while the disk failed or lagged.").WithLabelValues()
	f.unkept = counter("tasks_unkept", "Broken tasks that there was no room for.").WithLabelValues()
	f.diskErrors = counter("disk_errors", "Times that the disk failed or fell behind.").WithLabelValues()
	f.openTasks = gauge("open_tasks", "Tasks that have yet to settle.").WithLabelValues()
	f.backlog = gauge("backlog_bytes", "What waits for the disk.").WithLabelValues()
	f.tapes = gauge("tapes", "Finished tapes in the folder.", "kind")
	f.bytes = gauge("disk_bytes", "Room that the tapes take.", "kind")
	recording := prometheus.GaugeOpts{Name: "mishap_recording", Help: "1 while calls reach the disk, or else 0."}
	with.NewGaugeFunc(recording, func() float64 {
		if f.failing.Load() || f.stalled.Load() {
			return 0
		}
		return 1
	})
	// An alert on an increase needs the zero before it.
	for _, verdict := range []invariants.Verdict{invariants.Held, invariants.Violated, invariants.Inconclusive, untested} {
		f.tasks.WithLabelValues(string(verdict))
	}
	return f
}

// setStalled reports whether that is news.
func (f *figures) setStalled(stalled bool) bool { return f.stalled.Swap(stalled) != stalled }

func (f *figures) called(request *event.Request, reply *event.Reply) {
	outcome := "ok"
	if reply.Failed {
		outcome = "failed"
	}
	f.calls.WithLabelValues(request.Resource, string(request.Peer), outcome).Inc()
	if answer := reply.Answer; answer != nil {
		f.tokens.WithLabelValues("input").Add(float64(max(answer.Input, 0)))
		f.tokens.WithLabelValues("output").Add(float64(max(answer.Output, 0)))
	}
}

func (f *figures) handler() http.Handler {
	return promhttp.HandlerFor(f.registry, promhttp.HandlerOpts{})
}
