package keeper

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// listening is the message that carries the listeners. Any other is an error's text.
const listening = "\x00"

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// No other child may inherit an end, or the keeper would miss mishap's death.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "keeper")
	if ours, err = unixConn(fds[0]); err != nil {
		_ = theirs.Close()
	}
	return ours, theirs, err
}

// unixConn takes over a descriptor.
func unixConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "keeper")
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func sendListeners(socket *net.UnixConn, ports []string) error {
	var fds []int
	for _, port := range ports {
		listener, err := net.Listen("tcp4", "127.0.0.1:"+port)
		if err != nil {
			listener, err = net.Listen("tcp4", "127.0.0.1:0")
		}
		if err != nil {
			return err
		}
		file, err := listener.(*net.TCPListener).File()
		_ = listener.Close()
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		fds = append(fds, int(file.Fd()))
	}
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	_, _, err := socket.WriteMsgUnix([]byte(listening), rights, nil)
	return err
}

func receiveListeners(socket *net.UnixConn, count int) (listeners []net.Listener, err error) {
	text, rights := make([]byte, 512), make([]byte, syscall.CmsgSpace(4*count))
	n, rightsLen, _, _, err := socket.ReadMsgUnix(text, rights)
	switch {
	case err != nil:
		return nil, err
	case string(text[:n]) != listening:
		return nil, errors.New(string(text[:n]))
	case count == 0:
		return nil, nil
	}
	var fds []int
	if messages, err := syscall.ParseSocketControlMessage(rights[:rightsLen]); err == nil && len(messages) == 1 {
		fds, _ = syscall.ParseUnixRights(&messages[0]) // the count is checked below
	}
	for _, fd := range fds {
		file := os.NewFile(uintptr(fd), "listener")
		if listener, err := net.FileListener(file); err == nil {
			listeners = append(listeners, listener)
		}
		_ = file.Close()
	}
	if len(listeners) == count {
		return listeners, nil
	}
	for _, listener := range listeners {
		_ = listener.Close()
	}
	return nil, syscall.EMFILE
}
