package supervisor

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mishap-dev/mishap/harness/target/process/internal/view"
	"github.com/mishap-dev/mishap/tape/event"
)

// addressArg is where bind and connect have theirs.
const addressArg = 1

// An address is a struct sockaddr in a process's memory.
type address struct {
	at   uint64
	data []byte
}

func (a address) family() uint16 {
	if len(a.data) < 2 {
		return unix.AF_UNSPEC
	}
	return binary.NativeEndian.Uint16(a.data)
}

// host is the part of an Internet address that holds the host. It is nil in any other.
func (a address) host() []byte {
	switch {
	case a.family() == unix.AF_INET && len(a.data) >= 8:
		return a.data[4:8]
	case a.family() == unix.AF_INET6 && len(a.data) >= 24:
		return a.data[8:24]
	}
	return nil
}

// path is the name in a Unix socket's address.
func (a address) path() string {
	name := a.data[2:]
	if len(name) > 0 && name[0] == 0 {
		return "@" + string(bytes.TrimRight(name[1:], "\x00"))
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	return string(name)
}

func unixAddress(path string) []byte {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), path+"\x00"...)
}

// addresses reads those that a call names.
func (t *trap) addresses() (all []address, err error) {
	add := func(at uint64, size int) {
		if at != 0 && size > 0 && err == nil {
			a := address{at: at}
			a.data, err = t.read(at, min(size, unix.SizeofSockaddrAny+unix.SizeofSockaddrAny))
			all = append(all, a)
		}
	}
	const sizeOfEach = unix.SizeofMsghdr + 8 // in sendmmsg's list
	messages := 1
	switch t.number {
	case unix.SYS_CONNECT, unix.SYS_BIND:
		add(t.args[1], t.arg(2))
	case unix.SYS_SENDTO:
		add(t.args[4], t.arg(5))
	case unix.SYS_SENDMMSG:
		messages = min(t.arg(2), 1024) // the kernel's own limit
		fallthrough
	case unix.SYS_SENDMSG:
		for i := range messages {
			const pointer = int(unsafe.Sizeof(uint64(0)))
			header, err := t.read(t.args[1]+uint64(i*sizeOfEach), pointer+4)
			if len(header) < pointer+4 {
				return nil, cmp.Or[error](err, unix.EFAULT)
			}
			add(binary.NativeEndian.Uint64(header), int(binary.NativeEndian.Uint32(header[pointer:])))
		}
	}
	return all, err
}

// socket returns the link of the call's socket, which is the same in every process.
func (t *trap) socket() string {
	link, _ := os.Readlink(t.descriptor(t.arg(0))) // the kernel reports a bad one
	return link
}

// protocol is "tcp", "udp" or, for any other Internet socket, "raw".
func (t *trap) protocol() string {
	name := make([]byte, 32)
	n, _ := unix.Getxattr(t.descriptor(t.arg(0)), "system.sockprotoname", name)
	switch strings.TrimSuffix(strings.TrimRight(string(name[:max(n, 0)]), "\x00"), "v6") {
	case "TCP", "MPTCP":
		return "tcp"
	case "UDP":
		return "udp"
	}
	return "raw"
}

// bind notes a server of the command's own, and keeps its socket file in the view.
func (s *Supervisor) bind(t *trap) {
	all, _ := t.addresses() // the kernel reports a bad one
	if t.number == unix.SYS_LISTEN || len(all) > 0 && all[0].host() != nil {
		s.bound.Store(t.socket(), true)
		s.serves.Store(true)
	}
	if len(all) > 0 && all[0].host() != nil {
		s.bindPort(t, all[0])
		return
	}
	if len(all) == 0 || all[0].family() != unix.AF_UNIX || all[0].path() == "" {
		t.proceed()
		return
	}
	name := all[0].path()
	if name[0] == '@' {
		s.bound.Store(name, true)
		t.proceed()
		return
	}
	path, err := s.resolveName(t, unix.AT_FDCWD, name, false)
	place := path.Name
	if err == nil && s.View != nil {
		place, err = s.prepare(t, fileCall{paths: []pathArg{{}}}, &use{Path: path, change: view.Create})
	}
	if err != nil {
		t.fail(err)
		return
	}
	if _, again := s.bound.Swap(path.Name, true); !again && s.watches(t) {
		s.Watcher.Touched(event.CreateFolder, path.Name)
	}
	s.pointAt(t, name, path, place)
}

// bindPort may give a TCP server another port than it asked for, by changing the address where it stands.
func (s *Supervisor) bindPort(t *trap, a address) {
	host, _ := netip.AddrFromSlice(a.host()) // the caller has seen that there is one
	asked := netip.AddrPortFrom(host.Unmap(), binary.BigEndian.Uint16(a.data[2:]))
	if s.Bind == nil || asked.Port() == 0 || t.protocol() != "tcp" || s.exempts(t) {
		t.proceed()
		return
	}
	port, err := s.Bind(asked)
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		err = errno
	}
	if err == nil && port != asked.Port() {
		err = a.setPort(t, port)
	}
	if err != nil {
		t.fail(err)
		return
	}
	t.proceed()
}

func (a address) setPort(t *trap, port uint16) error {
	binary.BigEndian.PutUint16(a.data[2:], port)
	return t.write(a.at, a.data)
}

// pointAt lets a bind or connect go on, at the place where the view keeps the socket's file.
func (s *Supervisor) pointAt(t *trap, name string, path view.Path, place string) {
	if name == place || place == path.Name && !path.ThroughView {
		t.proceed()
		return
	}
	if t.number != unix.SYS_BIND && t.number != unix.SYS_CONNECT || len(place) >= len(unix.RawSockaddrUnix{}.Path) {
		s.Refused(event.WriteFile, path.Name)
		t.fail(unix.EACCES)
	} else if t.retry(addressArg, unixAddress(place), true) != nil {
		s.Refused(event.WriteFile, path.Name)
	}
}

// send answers a call that connects, or that may send to an address.
func (s *Supervisor) send(t *trap) {
	all, err := t.addresses()
	if err != nil {
		t.fail(err)
		return
	}
	if len(all) == 0 {
		s.data(t, t.arg(0))
	}
	for _, a := range all {
		switch a.family() {
		case unix.AF_UNSPEC, unix.AF_NETLINK: // the first disconnects, and the second asks the kernel
		case unix.AF_UNIX:
			s.sendLocal(t, a)
			return // a list of messages for several of these is not looked through
		default:
			if answered := s.sendOut(t, a); answered {
				return
			}
		}
	}
	t.proceed()
}

func (s *Supervisor) sendLocal(t *trap, a address) {
	name := a.path()
	path := view.Path{Name: name}
	place := name
	var err error
	if !strings.HasPrefix(name, "@") {
		path, err = s.resolveName(t, unix.AT_FDCWD, name, true)
		place = s.files().Find(path.Name)
		if err == nil {
			_, err = os.Stat(place)
		}
	}
	if _, isOwn := s.bound.Load(path.Name); err == nil && !isOwn && place == path.Name {
		_, err = s.route(t, Dial{Network: "unix", Path: path.Name})
	}
	if err != nil {
		t.fail(err)
		return
	}
	s.pointAt(t, name, path, place)
}

// sendOut may lead an Internet address to one of mishap's ports, by changing
// it where it stands. The socket then keeps its options, and a resolver that
// checks who answered finds the address that it asked.
// It reports whether it has ended the call.
func (s *Supervisor) sendOut(t *trap, a address) (answered bool) {
	dial := Dial{Network: "raw", Silent: t.number == unix.SYS_CONNECT}
	if host, ok := netip.AddrFromSlice(a.host()); ok {
		dial.Network = t.protocol()
		dial.Address = netip.AddrPortFrom(host.Unmap(), binary.BigEndian.Uint16(a.data[2:]))
	}
	dial.Silent = dial.Silent && dial.Network == "udp"
	if port := s.movedPort(dial); port != 0 {
		s.served.Store(dial.Address.Port(), true)
		if err := a.setPort(t, port); err != nil {
			t.fail(err)
			return true
		}
		return false
	}
	if s.isOwnServer(t, dial) {
		s.served.Store(dial.Address.Port(), true)
		return false
	}
	port, err := s.route(t, dial)
	if port != 0 {
		binary.BigEndian.PutUint16(a.data[2:], uint16(port))
		loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1}).As16()
		copy(a.host(), loopback[len(loopback)-len(a.host()):])
		if dial.Silent && dial.Address.Port() != NameServerPort {
			// A resolver does this to rank the addresses that it will return, so they must stay as they are.
			_ = t.retry(addressArg, a.data, true) // or else the call fails
			return true
		}
		err = t.write(a.at, a.data)
	}
	if err != nil {
		t.fail(err)
	}
	return err != nil
}

// route returns the port to lead a dial to, or an error to refuse it with, or neither to let it pass.
func (s *Supervisor) route(t *trap, dial Dial) (port int, err error) {
	if s.Route == nil || s.exempts(t) {
		return 0, nil
	}
	route := s.Route(dial)
	if !route.Pass && route.Port == 0 {
		return 0, cmp.Or[error](route.Err, unix.ECONNREFUSED)
	}
	switch {
	case route.Target == "" || s.Watcher == nil:
	case t.number == unix.SYS_CONNECT:
		s.targets.Store(t.socket(), route.Target)
	default:
		s.Watcher.Touched(event.Send, route.Target)
	}
	return route.Port, nil
}

// movedPort returns where the command's own server really is, if a dial is for one that was given another port.
func (s *Supervisor) movedPort(dial Dial) uint16 {
	if s.Moved == nil || dial.Network != "tcp" || !IsLocal(dial.Address.Addr()) {
		return 0
	}
	if port := s.Moved(dial.Address.Port()); port != dial.Address.Port() {
		return port
	}
	return 0
}

// isOwnServer reports whether a loopback port has a server, and only the command's own.
func (s *Supervisor) isOwnServer(t *trap, dial Dial) (own bool) {
	if !IsLocal(dial.Address.Addr()) || dial.Network == "raw" || !s.serves.Load() ||
		s.IsMishap != nil && s.IsMishap(dial) {
		return false
	}
	const local, remote, inode = 1, 2, 9
	port := fmt.Sprintf(":%04X", dial.Address.Port())
	for _, table := range []string{dial.Network, dial.Network + "6"} {
		text, _ := os.ReadFile(t.proc("net/" + table)) // there may be no IPv6
		for line := range strings.Lines(string(text)) {
			row := strings.Fields(line)
			if len(row) <= inode || !strings.HasSuffix(row[local], port) || !strings.HasSuffix(row[remote], ":0000") {
				continue
			}
			if _, own = s.bound.Load("socket:[" + row[inode] + "]"); !own {
				return false
			}
		}
	}
	return own
}
