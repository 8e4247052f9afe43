package tcp

import (
	"errors"
	"io"
	"net"
	"syscall"
)

// A Detour is a listener that sends its connections through one of a server's
// proxies while that has toxics or is disabled, and otherwise costs nothing.
type Detour struct {
	net.Listener
	Server *Server
	Name   string
}

// Active reports whether new connections take the detour.
func (d *Detour) Active() bool {
	_, active := d.route()
	return active
}

func (d *Detour) route() (address string, active bool) {
	p := d.Server.Get(d.Name)
	if p == nil {
		return "", false
	}
	toxic := len(p.Toxics.GetToxicArray()) > 0
	p.Lock()
	defer p.Unlock()
	return p.Listen, toxic || !p.Enabled
}

// Accept returns the next connection that does not take the detour.
func (d *Detour) Accept() (net.Conn, error) {
	for {
		conn, err := d.Listener.Accept()
		if err != nil {
			return nil, err
		}
		address, active := d.route()
		if !active {
			return conn, nil
		}
		go splice(conn.(*net.TCPConn), address)
	}
}

// splice joins a client to an address, and passes a refusal or a reset on as a reset.
func splice(client *net.TCPConn, address string) {
	defer client.Close()
	upstream, err := net.Dial("tcp", address)
	if err == nil {
		defer upstream.Close()
		go func() {
			_, _ = io.Copy(upstream, client) // however it ends, the client is done
			_ = upstream.(*net.TCPConn).CloseWrite()
		}()
		_, err = io.Copy(client, upstream)
	}
	if errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.ECONNREFUSED) {
		_ = client.SetLinger(0) // a plain close still ends the connection
	}
}
