package reaper

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strconv"
)

// A Forward relays a Unix socket to a port that the command
// listens on, which nothing else could reach inside its network namespace.
type Forward struct{ Socket, Port string }

// A Conn leads to the command, which sees it come from Port.
type Conn struct {
	net.Conn
	Port string
}

// Dial connects to the command. It fails if that is not listening.
func Dial(ctx context.Context, socket string) (*Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	var port uint16
	if err := binary.Read(conn, binary.BigEndian, &port); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &Conn{conn, strconv.Itoa(int(port))}, nil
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
	defer func() { _ = inner.Close() }()
	// However this and the copying end, both sides are closed.
	_ = binary.Write(outer, binary.BigEndian, inner.LocalAddr().(*net.TCPAddr).AddrPort().Port())
	go func() {
		_, _ = io.Copy(inner, outer)
		_ = inner.Close()
	}()
	_, _ = io.Copy(outer, inner)
}
