package keeper

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
)

// A portRequest asks a keeper for a loopback socket, on that port if it is free.
type portRequest struct {
	Datagrams bool
	Port      int
}

// Listen opens a loopback TCP port that the command can reach: the given one if it is free.
func (k *Keeper) Listen(port int) (net.Listener, error) {
	file, err := k.open(portRequest{Port: port})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return net.FileListener(file)
}

// ListenPacket opens a loopback UDP port that the command can reach.
func (k *Keeper) ListenPacket() (net.PacketConn, error) {
	file, err := k.open(portRequest{Datagrams: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return net.FilePacketConn(file)
}

func (k *Keeper) open(request portRequest) (*os.File, error) {
	k.asking.Lock()
	defer k.asking.Unlock()
	if err := json.NewEncoder(k.files).Encode(request); err != nil {
		return nil, err
	}
	file, err := receiveFile(k.files)
	if err != nil {
		return nil, fmt.Errorf("opening a port for the agent: %w", err)
	}
	return file, nil
}

// servePorts is the keeper's side. Only it can make a socket in its network namespace.
func servePorts(files *net.UnixConn, unprepared error) {
	requests := json.NewDecoder(files)
	for request := (portRequest{}); requests.Decode(&request) == nil; {
		file, err := request.open()
		sendFile(files, file, cmp.Or(unprepared, err))
	}
}

func (r portRequest) open() (*os.File, error) {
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
