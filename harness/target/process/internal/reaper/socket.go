package reaper

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// listening is the message that carries a descriptor. Any other is an error's text.
const listening = "\x00"

// SocketPair returns a connection, and its other end for another process.
func SocketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// No other child may inherit an end, or the reaper would miss mishap's death.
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
	theirs = os.NewFile(uintptr(fds[1]), "reaper")
	if ours, err = unixConn(fds[0]); err != nil {
		_ = theirs.Close()
	}
	return ours, theirs, err
}

// unixConn takes over a descriptor.
func unixConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "reaper")
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// sendFile hands a descriptor over, or says why there is none.
func sendFile(socket *net.UnixConn, file *os.File, failure error) {
	if failure != nil {
		_, _ = socket.Write([]byte(failure.Error())) // if mishap has gone, nobody asks
		return
	}
	_, _, _ = socket.WriteMsgUnix([]byte(listening), syscall.UnixRights(int(file.Fd())), nil)
	_ = file.Close()
}

// ReceiveFile takes a descriptor that comes with a zero byte.
func ReceiveFile(socket *net.UnixConn) (*os.File, error) {
	text := make([]byte, 512)
	rights := make([]byte, syscall.CmsgSpace(4))
	n, rightsLen, _, _, err := socket.ReadMsgUnix(text, rights)
	if err != nil {
		return nil, err
	} else if string(text[:n]) != listening {
		return nil, errors.New(string(text[:n]))
	}
	if messages, err := syscall.ParseSocketControlMessage(rights[:rightsLen]); err == nil && len(messages) == 1 {
		if fds, err := syscall.ParseUnixRights(&messages[0]); err == nil && len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "reaper"), nil
		}
	}
	return nil, syscall.EMFILE
}
