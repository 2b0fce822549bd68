package rawio

import (
	"io"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Wrap reads and writes a socket or a non-blocking file by raw calls. Deadlines
// and Close of the original still apply, since waiting is left to the poller.
func Wrap(stream io.ReadWriter) io.ReadWriter {
	conn, ok := stream.(syscall.Conn)
	if !ok {
		return stream
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return stream
	}
	return &descriptor{
		in:  newDirection("read", unix.SYS_READ, raw.Read),
		out: newDirection("write", unix.SYS_WRITE, raw.Write),
	}
}

type descriptor struct{ in, out *direction }

func (d *descriptor) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	d.in.Lock()
	defer d.in.Unlock()
	n, err := d.in.transfer(p)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (d *descriptor) Write(p []byte) (written int, err error) {
	d.out.Lock()
	defer d.out.Unlock()
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = d.out.transfer(p[written:])
	}
	return written, err
}

// direction keeps one call's arguments and results, so that a call allocates nothing.
type direction struct {
	sync.Mutex
	name    string
	await   func(attempt func(fd uintptr) bool) error
	attempt func(fd uintptr) bool

	buffer []byte
	count  uintptr
	errno  syscall.Errno
}

func newDirection(name string, call uintptr, await func(func(uintptr) bool) error) *direction {
	d := &direction{name: name, await: await}
	d.attempt = func(fd uintptr) bool {
		for d.errno = unix.EINTR; d.errno == unix.EINTR; {
			start := unsafe.Pointer(&d.buffer[0])
			d.count, _, d.errno = unix.RawSyscall(call, fd, uintptr(start), uintptr(len(d.buffer)))
		}
		return d.errno != unix.EAGAIN
	}
	return d
}

// transfer waits until the kernel has moved some of a buffer that is not empty.
func (d *direction) transfer(buffer []byte) (int, error) {
	d.buffer = buffer
	err := d.await(d.attempt)
	d.buffer = nil
	switch {
	case err != nil:
		return 0, err
	case d.errno != 0:
		return 0, os.NewSyscallError(d.name, d.errno)
	}
	return int(d.count), nil
}
