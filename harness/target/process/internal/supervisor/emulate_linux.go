package supervisor

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxBuffer is above any name or attribute that the kernel would take or give.
const maxBuffer = 64 << 10

// emulate makes a process's call in mishap, on the places that its names stand for, and hands it the result.
func emulate(t *trap, call fileCall, uses []use) {
	var args [6]uintptr
	for i, arg := range t.args {
		args[i] = uintptr(arg)
	}
	var pinned runtime.Pinner
	defer pinned.Unpin()
	lend := func(arg int, data []byte) []byte {
		data = append(data, 0)
		pinned.Pin(&data[0])
		args[arg] = uintptr(unsafe.Pointer(&data[0]))
		return data[:len(data)-1]
	}
	for _, u := range uses {
		lend(u.arg.name, []byte(u.place)) // it is absolute, so the kernel overlooks the folder beside it
	}
	var filled buffer
	var result []byte
	for _, b := range call.buffers {
		if b.sizeArg != 0 {
			b.size = int(min(t.args[b.sizeArg], maxBuffer))
			args[b.sizeArg] = uintptr(b.size)
		}
		data, err := b.fetch(t)
		if err != nil {
			t.fail(err)
			return
		}
		if t.args[b.arg] != 0 {
			data = lend(b.arg, data)
		}
		if b.filled {
			filled, result = b, data
		}
	}
	if call.opens() {
		args[call.flags] = args[call.flags]&^unix.O_PATH | unix.O_CLOEXEC // a bare path's descriptor cannot be handed over
	}

	value, _, errno := unix.Syscall6(uintptr(t.number), args[0], args[1], args[2], args[3], args[4], args[5])
	switch {
	case errno != 0:
		t.fail(errno)
	case call.opens() || makesDescriptor(int(t.number)):
		t.give(int(value), call.opens() && t.arg(call.flags)&unix.O_CLOEXEC != 0)
		_ = unix.Close(int(value))
	case len(result) == 0:
		t.finish(int(value), nil)
	default:
		if filled.sizeArg != 0 {
			result = result[:min(int(value), len(result))]
		}
		t.finish(int(value), t.write(t.args[filled.arg], result))
	}
}

// fetch returns a buffer's contents, or room for them.
func (b buffer) fetch(t *trap) ([]byte, error) {
	switch address := t.args[b.arg]; {
	case address == 0:
		return nil, nil
	case b.filled:
		return make([]byte, b.size, b.size+1), nil
	case b.size == 0 && b.sizeArg == 0:
		text, err := t.readString(address)
		return []byte(text), err
	default:
		return t.read(address, b.size)
	}
}
