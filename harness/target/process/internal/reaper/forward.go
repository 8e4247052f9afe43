package reaper

import (
	"context"
	"io"
	"net"
)

// A Forward relays a Unix socket to a port that the command
// listens on, which nothing else could reach inside its network namespace.
type Forward struct{ Socket, Port string }

// Dial connects to the command. It fails if that is not listening.
func Dial(ctx context.Context, socket string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Read(make([]byte, len(listening))); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// open serves the socket for as long as the reaper lives.
func (f *Forward) open() error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", f.Socket)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go f.relay(conn)
		}
	}()
	return nil
}

func (f *Forward) relay(outer net.Conn) {
	defer func() { _ = outer.Close() }()
	inner, err := net.Dial("tcp", "127.0.0.1:"+f.Port)
	if err != nil {
		inner, err = net.Dial("tcp", "[::1]:"+f.Port)
	}
	if err != nil {
		return
	}
	_, _ = io.WriteString(outer, listening) // however the copying ends, both sides are closed
	go func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.Close()
	}()
	_, _ = io.Copy(outer, inner)
}
