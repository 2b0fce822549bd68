package workloads

import (
	"context"
	"os"
	"syscall"
	"time"
	"unsafe"
)

// lastStretch is the end of a wait, which is left to a kernel timer. Go's timer is never this late on an idle machine.
const lastStretch = 2 * time.Millisecond

// kernelTimers lends out at most 64 timers, so thousands of jobs do not use up
// the file descriptors. Each is opened on its first use.
var kernelTimers = make(chan *kernelTimer, 64)

func init() {
	for range cap(kernelTimers) {
		kernelTimers <- new(kernelTimer)
	}
}

// sleepExactly waits on Go's timer until shortly before the deadline, and on a
// kernel timer for the rest. It never spins, which would count as the server's CPU time.
func sleepExactly(ctx context.Context, deadline time.Time) error {
	// Linux may stretch a wait by up to a 200th of its length, so a long one takes several steps.
	for left := time.Until(deadline); left > 2*lastStretch; left = time.Until(deadline) {
		if err := sleepUntil(ctx, deadline.Add(-lastStretch-left/200)); err != nil {
			return err
		}
	}
	if time.Until(deadline) > 0 {
		select {
		case timer := <-kernelTimers:
			timer.sleepUntil(deadline)
			kernelTimers <- timer
		default: // So many jobs are ending that the runtime stays awake, and then its own timers are exact.
		}
	}
	return sleepUntil(ctx, deadline)
}

// kernelTimer is a timerfd. Reading it parks the goroutine in the network poller, and holds no thread.
type kernelTimer struct {
	fd          uintptr
	file        *os.File
	expirations [8]byte
}

// sleepUntil returns early if the system refuses the timer.
func (t *kernelTimer) sleepUntil(deadline time.Time) {
	if t.file == nil {
		const monotonic = 1
		fd, _, errno := syscall.RawSyscall(syscall.SYS_TIMERFD_CREATE, monotonic,
			syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
		if errno != 0 {
			return
		}
		t.fd, t.file = fd, os.NewFile(fd, "timerfd")
	}
	// A value of zero would switch the timer off.
	setting := struct{ interval, value syscall.Timespec }{
		value: syscall.NsecToTimespec(max(int64(time.Until(deadline)), 1)),
	}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_TIMERFD_SETTIME, t.fd, 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
	if errno == 0 {
		_, _ = t.file.Read(t.expirations[:])
	}
}
