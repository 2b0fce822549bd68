package server

import (
	"os"

	"golang.org/x/sys/unix"
)

// hasUnread reports whether an open pipe holds bytes that nobody has read.
func hasUnread(pipe *os.File) (unread bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed pipe has nothing to wait for
			size, err := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
			unread = err == nil && size > 0
		})
	}
	return unread
}
