//go:build unix

package wire

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"wirecost/internal/drive/rawio"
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
	ready := true
	_ = raw.Control(func(fd uintptr) { ready = rawio.Readable(fd) })
	return ready
}

var localLimits = []error{unix.EMFILE, unix.ENFILE, unix.EADDRNOTAVAIL, unix.EADDRINUSE, unix.ENOBUFS}
