package process

import (
	"encoding/json"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const socketName = "mishap.sock"

// The roles in which a process of the agent can connect to the start's socket.
const (
	roleClock       = "clock"        // the Node preload
	rolePythonClock = "python-clock" // the Python shim
	roleClient      = "client"       // the MCP wrapper, with the pipes that the agent gave it
	roleServer      = "server"       // the MCP wrapper, with the pipes of the real server
)

// A hello opens each connection to the socket. Nothing follows until it is answered.
type hello struct {
	Role string   `json:"role"`
	PID  int      `json:"pid"`
	Name string   `json:"name,omitzero"`
	Argv []string `json:"argv,omitzero"`
	Env  []string `json:"env,omitzero"`
}

// A welcome answers a wrapper. While recording it holds the real server's command.
type welcome struct {
	Argv []string `json:"argv,omitzero"`
	Env  []string `json:"env,omitzero"`
}

// readLine decodes one line, and reads no further.
func readLine(r io.Reader, into any) error {
	var line []byte
	for buffer := make([]byte, 4096); !slices.Contains(line[max(len(line)-1, 0):], '\n'); {
		n, err := r.Read(buffer)
		if err != nil {
			return err
		}
		line = append(line, buffer[:n]...)
	}
	return json.Unmarshal(line, into)
}

func writeLine(w io.Writer, value any) error { return json.NewEncoder(w).Encode(value) }

func (s *start) serveLocal(conn net.Conn) {
	var h hello
	if readLine(conn, &h) != nil {
		_ = conn.Close()
		return
	}
	switch h.Role {
	case roleClock:
		s.serveClock(conn, h.PID)
	case rolePythonClock:
		s.pythons.serve(conn, h.PID)
	case roleClient:
		s.serveWrapper(conn, h)
	case roleServer:
		if waiting, ok := s.wrappers.Load(h.PID); ok && writeLine(conn, welcome{}) == nil {
			waiting.(chan net.Conn) <- conn
		}
	}
}

func (s *start) serveWrapper(client net.Conn, h hello) {
	name, pipes := s.nameServer(h), make(chan net.Conn, 1)
	s.wrappers.Store(h.PID, pipes)
	var w welcome
	if s.recording {
		w = s.restore(h)
	}
	if writeLine(client, w) != nil {
		return
	}
	var server net.Conn
	if s.recording {
		select {
		case server = <-pipes:
		case <-s.Context.Done():
			return
		}
	}
	s.gateway.ServeStdio(name, h.PID, client, server)
}

// restore undoes mishap's changes in what the agent passed to a server. The
// server's own calls must stay off the tape, since offline it never runs.
func (s *start) restore(h hello) (w welcome) {
	var pairs []string
	for _, endpoint := range s.endpoints {
		if endpoint.Origin != nil {
			pairs = append(pairs, "http://"+endpoint.Addr().String(), endpoint.Origin.String())
		}
	}
	for _, r := range s.relays {
		pairs = append(pairs, s.env[r.Database.Name], s.withDotenv()[r.Database.Name])
	}
	origins := strings.NewReplacer(pairs...)
	for _, arg := range h.Argv {
		w.Argv = append(w.Argv, origins.Replace(arg))
	}
	env := parseEnvironment(h.Env)
	delete(env, socketVariable)
	if env["HTTPS_PROXY"] == s.env["HTTPS_PROXY"] {
		for _, name := range bypassVariables {
			if value, ok := s.own[name]; ok {
				env[name] = value
			}
		}
	}
	for name, value := range env {
		original, had := s.own[name]
		switch given, ours := s.env[name]; {
		case !ours || value != given:
			env[name] = origins.Replace(value)
		case had:
			env[name] = s.expand(original)
		default:
			delete(env, name)
		}
	}
	w.Env = env.entries()
	return w
}

// nameServer gives different commands different names, and the same command the same.
func (s *start) nameServer(h hello) string {
	if h.Name != "" {
		return hostName(h.Name)
	}
	s.naming.Lock()
	defer s.naming.Unlock()
	base := serverName(h.Argv)
	for n, name := 2, base; ; n, name = n+1, base+"-"+strconv.Itoa(n) {
		if argv, taken := s.servers[name]; !taken || slices.Equal(argv, h.Argv) {
			s.servers[name] = h.Argv
			return name
		}
	}
}

var runners = []string{
	"node",
	"nodejs",
	"npx",
	"tsx",
	"bun",
	"bunx",
	"deno",
	"pnpm",
	"dlx",
	"exec",
	"run",
	"python",
	"uv",
	"uvx",
	"pipx",
	"ruby",
	"java",
	"docker",
	"go",
	"env",
}

// serverName is the script or package that a command runs, without what
// differs between machines: folders, versions and the interpreter.
func serverName(argv []string) string {
	for i, arg := range argv {
		name, _, _ := strings.Cut(filepath.Base(arg), "@")
		optionValue := i > 0 &&
			slices.Contains(
				[]string{"-e", "--env", "-v", "--directory", "--import", "--require", "--with", "--from"},
				argv[i-1],
			)
		if strings.HasPrefix(arg, "-") || strings.Contains(arg, "=") || optionValue ||
			slices.Contains(runners, strings.TrimRight(name, "0123456789.")) {
			continue
		}
		if name = hostName(strings.TrimSuffix(name, filepath.Ext(name))); name != "" {
			return name
		}
	}
	return "server"
}

func hostName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isAlphanumeric(r) })
	return strings.Join(words, "-")
}
