//go:build linux && !amd64 && !arm64

package supervisor

import "golang.org/x/sys/unix"

// No filter is made for other architectures.
const auditArch = 0

func archFileCalls() map[int]fileCall                { return nil }
func makesDescriptor(int) bool                       { return false }
func registers(*unix.PtraceRegs) (uint64, []*uint64) { return 0, nil }
