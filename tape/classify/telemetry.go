package classify

import (
	"net/http"
	"strings"

	"github.com/mishap-dev/mishap/tape/event"
	"github.com/mishap-dev/mishap/tape/internal/scan"
)

// An intake is where a tracing or analytics SDK sends its exports. Only intake
// paths are listed: creating a Datadog monitor or closing a Sentry issue is an effect.
type intake struct {
	host   string // a part of the host; empty for any, as these products are also self-hosted
	path   string // a part of the path; a final $ anchors it
	header string // the start of the User-Agent or of the Content-Type, if the path says too little
	// settings means that the SDK reads its own settings there, and does as well without them.
	settings bool
}

var intakes = []intake{
	{path: "/v1/traces$"},
	{path: "/v1/traces/ingest$"},
	{path: "/v1/metrics$", header: "application/x-protobuf"},
	{path: "/v1/logs$", header: "application/x-protobuf"},
	{header: "OTel-OTLP-Exporter"},
	{path: "/opentelemetry.proto.collector."},
	{path: "/api/v2/spans$"},
	{path: "/runs/multipart$"},
	{path: "/runs/batch$", header: "langsmith"},
	{path: "/info$", header: "langsmith", settings: true},
	{host: "smith.langchain.com", path: "/runs"},
	{host: "smith.langchain.com", path: "/info$", settings: true},
	{path: "/api/public/ingestion$"},
	{host: "ingest.", path: "/envelope$"},
	{path: "/envelope$", header: "application/x-sentry-envelope"},
	{path: "/envelope$", header: "sentry"},
	{host: "sentry", path: "/envelope$"},
	{host: "sentry", path: "/store$"},
	{host: "posthog.com", path: "/batch$"},
	{host: "posthog.com", path: "/capture$"},
	{host: "posthog.com", path: "/e$"},
	{path: "/batch$", header: "posthog"},
	{host: "intake.", path: "/api/v2/logs$"},
	{host: "intake.", path: "/api/v2/llmobs$"},
	{host: "intake.", path: "/api/v2/apmtelemetry$"},
	{host: "datadoghq.", path: "/series$"},
	{host: "trace.agent.datadoghq."},
	{path: "/v0.4/traces$"},
	{path: "/v0.5/traces$"},
	{path: "/evp_proxy/"},
	{path: "/telemetry/proxy/"},
	{host: "api.segment.io", path: "/v1/batch$"},
	{host: "api.honeycomb.io", path: "/1/batch/"},
	{host: "braintrust", path: "/logs3$"},
	{host: "trace.wandb.ai", path: "/call/"},
	{host: "telemetry.crewai.com"},
	{host: "statsig", path: "/rgstr$"},
	{host: "statsig", path: "/log_event$"},
	{host: "api.anthropic.com", path: "/api/event_logging/"},
	// Read at the first call to Anthropic, which in a fallback no recording has.
	{host: "raw.githubusercontent.com", path: "/litellm/anthropic_beta_headers_config.json$", settings: true},
}

// IsTelemetry reports whether an HTTP request is an SDK's export, going by its payload alone.
func IsTelemetry(request *event.Request) bool {
	host, path, _ := scan.SplitURL(request.URL)
	return isTelemetry(request, host, path)
}

func isTelemetry(request *event.Request, host, path string) bool {
	path = strings.TrimSuffix(path, "/")
	agent, contentType := request.Header.Get("User-Agent"), request.Header.Get("Content-Type")
	for i := range intakes {
		in := &intakes[i]
		part, anchored := strings.CutSuffix(in.path, "$")
		if anchored && !strings.HasSuffix(path, part) || !strings.Contains(path, part) ||
			!strings.Contains(host, in.host) {
			continue
		}
		// Where an import lacks the headers, a path that is more than a common word has to do.
		byPath := request.IsPartial() && (strings.Count(part, "/") > 1 || part == "/envelope")
		if byPath || strings.HasPrefix(agent, in.header) || strings.HasPrefix(contentType, in.header) {
			// An agent may well look up traces; an SDK only ever asks for settings.
			return request.Method != http.MethodGet || in.settings
		}
	}
	return isOTLP(request.Body)
}

// isOTLP knows an OTLP JSON export by its only top-level key.
func isOTLP(body []byte) bool {
	rest, ok := strings.CutPrefix(scan.View(body), `{"resource`)
	return ok && (strings.HasPrefix(rest, `Spans":`) || strings.HasPrefix(rest, `Logs":`) ||
		strings.HasPrefix(rest, `Metrics":`))
}
