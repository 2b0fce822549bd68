package server

import (
	"os"
	"time"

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

// nap asks the kernel itself, since Go's timers round a short wait up to a millisecond here. A signal may end it early.
func nap(length time.Duration) { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(length))), nil) }
