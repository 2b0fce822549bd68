//go:build unix && !linux

package rawio

import "golang.org/x/sys/unix"

// Readable tells, without waiting, whether a read would find input, an end or an error.
func Readable(fd uintptr) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return ready != 0
}
