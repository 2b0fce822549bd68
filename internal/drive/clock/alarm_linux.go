package clock

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"wirecost/internal/drive/rawio"
)

// timerfd wakes the network poller at the nanosecond asked for. Waiting through
// the poller, unlike nanosleep, leaves the thread free for other goroutines.
type timerfd struct {
	fd      int
	file    *os.File
	ticks   io.Reader
	unwatch func() bool
}

func newAlarm(ctx context.Context) alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return portableAlarm{ctx} // out of descriptors: the lateness shows in send_lag
	}
	file := os.NewFile(uintptr(fd), "timerfd")
	interrupt := func() { _ = file.SetReadDeadline(time.Unix(1, 0)) }
	return &timerfd{fd, file, rawio.Wrap(file), context.AfterFunc(ctx, interrupt)}
}

func (t *timerfd) sleep(length time.Duration) {
	var expirations [8]byte
	if unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(length))}, nil) == nil {
		_, _ = t.ticks.Read(expirations[:]) // the caller looks at the clock and the context
	}
}

func (t *timerfd) close() {
	t.unwatch()
	_ = t.file.Close()
}
