package process

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"
)

// socketVariable is how the Node preload tells a wrapper where mishap is.
const socketVariable = "MISHAP_SOCKET"

const wrapperUsage = `Usage: mishap mcp [--name NAME] -- SERVER...

Stands in for an MCP server that speaks over stdio. Under mishap record it runs
the server and records its messages; offline it answers from the tape. Outside
mishap it just runs the server.
`

// wrapServer is `mishap mcp`. It only moves bytes: mishap reads the messages.
func wrapServer(args []string) int {
	flags := flag.NewFlagSet("mishap mcp", flag.ContinueOnError)
	flags.Usage = func() { fmt.Fprint(os.Stderr, wrapperUsage) }
	name := flags.String("name", "", "")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() == 0:
		flags.Usage()
		return 2
	}
	code, err := wrap(hello{Role: roleClient, PID: os.Getpid(), Name: *name, Argv: flags.Args(), Env: os.Environ()})
	if err != nil {
		fmt.Fprintln(os.Stderr, "mishap mcp:", err)
		return 127
	}
	return code
}

func wrap(h hello) (code int, err error) {
	socket := findSocket()
	if socket == "" {
		program, err := exec.LookPath(h.Argv[0])
		if err != nil {
			return 0, err
		}
		return 0, syscall.Exec(program, h.Argv, h.Env)
	}
	mishap, w, err := greet(socket, h)
	if err != nil {
		return 0, err
	}
	var server *exec.Cmd
	if w.Argv != nil {
		if server, err = startServer(socket, w); err != nil {
			return 0, err
		}
	}
	var inputEnded atomic.Bool
	go func() {
		pump(mishap, os.Stdin)
		inputEnded.Store(true)
		_ = mishap.CloseWrite()
	}()
	pump(os.Stdout, mishap)
	switch {
	case server != nil:
		_ = server.Wait() // its status is all that matters
		return server.ProcessState.ExitCode() & 0xff, nil
	case inputEnded.Load():
		return 0, nil
	}
	return 1, nil // a fault killed the server
}

// pump copies until either side fails, which the other sees as an end.
func pump(to io.Writer, from io.Reader) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
}

func findSocket() string {
	if socket := os.Getenv(socketVariable); socket != "" {
		return socket
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		socket := filepath.Join(dir, socketName)
		if info, err := os.Stat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
			return socket
		}
	}
	return ""
}

func greet(socket string, h hello) (conn *net.UnixConn, w welcome, err error) {
	if conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: socket}); err == nil {
		err = writeLine(conn, h)
	}
	if err == nil {
		err = readLine(conn, &w)
	}
	return conn, w, err
}

// startServer runs the real server with its pipes leading to mishap.
func startServer(socket string, w welcome) (*exec.Cmd, error) {
	mishap, _, err := greet(socket, hello{Role: roleServer, PID: os.Getpid()})
	if err != nil {
		return nil, err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stdout.Close() }()
	server := exec.Command(w.Argv[0], w.Argv[1:]...)
	server.Env, server.Stdout, server.Stderr = w.Env, stdout, os.Stderr
	input, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if err := server.Start(); err != nil {
		return nil, err
	}
	go func() {
		for s := range signals {
			_ = server.Process.Signal(s) // it may have exited
		}
	}()
	go func() {
		pump(input, mishap)
		_ = input.Close()
	}()
	go func() {
		pump(mishap, output)
		_ = mishap.CloseWrite()
	}()
	return server, nil
}
