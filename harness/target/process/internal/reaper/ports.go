package reaper

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"
)

// A portRequest asks a reaper for a loopback socket, on that port if it is free.
type portRequest struct {
	Datagrams bool
	Port      int
	// Peer, if set, asks for a connection to that address.
	Peer netip.AddrPort
}

// Dial connects to a server of the command's, which nothing else could reach inside its network namespace.
func (r *Reaper) Dial(address netip.AddrPort) (net.Conn, error) {
	file, err := r.open(portRequest{Peer: address})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return net.FileConn(file)
}

// Listen opens a loopback TCP port that the command can reach: the given one if it is free.
func (r *Reaper) Listen(port int) (net.Listener, error) {
	file, err := r.open(portRequest{Port: port})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return net.FileListener(file)
}

// ListenPacket opens a loopback UDP port that the command can reach.
func (r *Reaper) ListenPacket() (net.PacketConn, error) {
	file, err := r.open(portRequest{Datagrams: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return net.FilePacketConn(file)
}

func (r *Reaper) open(request portRequest) (*os.File, error) {
	r.asking.Lock()
	defer r.asking.Unlock()
	if err := json.NewEncoder(r.files).Encode(request); err != nil {
		return nil, err
	}
	file, err := ReceiveFile(r.files)
	if err != nil {
		return nil, fmt.Errorf("opening a port for the agent: %w", err)
	}
	return file, nil
}

// servePorts is the reaper's side. Only it can make a socket in its network namespace.
func servePorts(files *net.UnixConn, unprepared error) {
	requests := json.NewDecoder(files)
	for request := (portRequest{}); requests.Decode(&request) == nil; {
		file, err := request.open()
		sendFile(files, file, cmp.Or(unprepared, err))
	}
}

func (r portRequest) open() (*os.File, error) {
	if r.Peer.IsValid() {
		conn, err := net.DialTimeout("tcp", r.Peer.String(), time.Second) // only a full backlog makes it wait
		if err != nil {
			return nil, err
		}
		defer func() { _ = conn.Close() }()
		return conn.(*net.TCPConn).File()
	}
	loopback := net.IPv4(127, 0, 0, 1)
	if r.Datagrams {
		conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: loopback})
		if err != nil {
			return nil, err
		}
		defer func() { _ = conn.Close() }()
		return conn.File()
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback, Port: r.Port})
	if err != nil {
		listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback})
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	return listener.File()
}
