//go:build unix

package wire

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// mayHaveInput asks the kernel, without waiting. A connection that was in use
// a moment ago is spared the system call.
func mayHaveInput(tcp net.Conn, idle time.Duration) bool {
	if idle < time.Millisecond {
		return false
	}
	raw, err := tcp.(syscall.Conn).SyscallConn()
	if err != nil {
		return true
	}
	ready := 1
	_ = raw.Control(func(fd uintptr) {
		ready, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	})
	return ready != 0
}

var localLimits = []error{unix.EMFILE, unix.ENFILE, unix.EADDRNOTAVAIL, unix.EADDRINUSE, unix.ENOBUFS}
