package process

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/mishap-dev/mishap/harness/target/process/internal/gateway"
	"github.com/mishap-dev/mishap/harness/target/process/internal/reaper"
)

type environment map[string]string

func parseEnvironment(entries []string) environment {
	env := environment{}
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

func (e environment) entries() (entries []string) {
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	return entries
}

// join puts text before and after a variable's value, if it has one.
func (e environment) join(name, separator, before, after string) {
	e[name] = strings.Trim(before+separator+e[name]+separator+after, separator)
}

var (
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"}
	// bypassVariables would let a call past the proxy. Mishap's own environment keeps
	// them, so they still apply on the way out to a real service.
	bypassVariables = []string{"NO_PROXY", "no_proxy", "ALL_PROXY", "all_proxy", "grpc_proxy", "no_grpc_proxy"}

	trustVariables = []string{
		"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "DENO_CERT",
		"AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS", "GIT_SSL_CAINFO", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "NIX_SSL_CERT_FILE",
	}

	// noDownloads keeps package managers from taking a tape's answers for code to run.
	noDownloads = environment{
		"npm_config_offline": "true",
		"PIP_NO_INDEX":       "1",
		"UV_OFFLINE":         "1",
		"GOPROXY":            "off",
		"CARGO_NET_OFFLINE":  "true",
	}
)

// environment is what the agent starts with.
func (s *start) environment() environment {
	env := maps.Clone(s.safe)
	for _, service := range s.services {
		env[service.variable] = service.through(s.endpoints[s.endpointOf[service.variable]].Addr().String())
	}
	for _, r := range s.relays {
		maps.Copy(env, r.Database.Through(r.port()))
	}
	front := "http://" + s.endpoints[proxyEndpoint].Addr().String()
	for _, name := range proxyVariables {
		env[name] = front
	}
	for _, name := range bypassVariables {
		delete(env, name)
	}
	for _, name := range trustVariables {
		env[name] = s.path("ca.pem")
	}
	if !s.recording {
		maps.Copy(env, noDownloads)
	}
	env["npm_config_update_notifier"] = "false"
	env["MISHAP_URL"] = front
	env["MISHAP_CRASH_FILE"] = s.crashFile()
	env["MISHAP_SERVER_CRASH_FILE"] = s.serverCrashFile()
	env["MISHAP_SHIM"] = s.shimSettings()
	env.join("NODE_OPTIONS", " ", "--require "+strconv.Quote(s.path("preload", "preload.cjs")), "")
	env.join("PYTHONPATH", ":", s.path("preload"), "")
	// MCP clients pass on little but PATH, so that is where `mishap mcp` looks for the socket.
	env.join("PATH", ":", "", s.dir)
	if s.faketime != "" {
		s.warp(env)
	}
	return env
}

// wrapperProgram is mishap itself, which a shim starts in place of an MCP server.
func wrapperProgram() string {
	program, _ := os.Executable() // without it, a server fails to start and says so
	return program
}

// shimSettings is read by preload.cjs and by mishap_shim/settings.py.
func (s *start) shimSettings() string {
	var ports []int
	for _, endpoint := range s.endpoints {
		ports = append(ports, endpoint.Port())
	}
	authority, _ := gateway.Root()          // the run has already written it
	text, _ := json.Marshal(map[string]any{ // these types always encode
		"ports":     ports,
		"plain":     ports[proxyEndpoint],
		"secure":    ports[httpsEndpoint],
		"socket":    s.socket(),
		"wrapper":   wrapperProgram(),
		"launchers": reaper.Launchers,
		"redirect":  !s.support.Supervises,
		"authority": string(authority),
		"offline":   !s.recording,
		"service":   s.callers != nil,
		"skip":      !s.recording && !s.RealTime && s.faketime == "",
	})
	return string(text)
}

// usualRoots are the certificates that the agent would trust without mishap.
// It still needs them for what does not go through the proxy, such as a database.
var usualRoots = sync.OnceValue(func() (roots []byte) {
	for _, candidates := range [][]string{
		{os.Getenv("SSL_CERT_FILE"),
			"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"},
		{cmp.Or(os.Getenv("NODE_EXTRA_CA_CERTS"), os.Getenv("REQUESTS_CA_BUNDLE"))},
	} {
		for _, path := range candidates {
			if data, err := os.ReadFile(path); err == nil {
				if !strings.Contains(string(roots), string(data)) {
					roots = append(append(roots, data...), '\n')
				}
				break
			}
		}
	}
	return roots
})
