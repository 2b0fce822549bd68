package rawio

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Readable tells, without waiting, whether a read would find input, an end or an error.
func Readable(fd uintptr) bool {
	watched := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	var noWait unix.Timespec
	ready, _, _ := unix.RawSyscall6(unix.SYS_PPOLL,
		uintptr(unsafe.Pointer(&watched)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return ready != 0
}
