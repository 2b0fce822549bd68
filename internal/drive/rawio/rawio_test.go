//go:build unix

package rawio_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"wirecost/internal/drive/rawio"
)

func socketPair(t *testing.T) (near, far *net.TCPConn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err != nil {
		t.Fatal(err)
	}
	if far, err = listener.AcceptTCP(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

func TestMoreThanTheSocketHoldsArrivesWholeAndThenEnds(t *testing.T) {
	near, far := socketPair(t)
	sent := bytes.Repeat([]byte("0123456789abcdefg"), 1<<20)
	go func() {
		if n, err := rawio.Wrap(near).Write(sent); n != len(sent) || err != nil {
			t.Errorf("wrote %d of %d bytes: %v", n, len(sent), err)
		}
		_ = near.Close()
	}()
	got, err := io.ReadAll(rawio.Wrap(far))
	if err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d of %d bytes: %v", len(got), len(sent), err)
	}
}

func TestAWaitingReadEndsWithItsCause(t *testing.T) {
	for want, cause := range map[error]func(near, far *net.TCPConn){
		os.ErrDeadlineExceeded: func(near, _ *net.TCPConn) { _ = near.SetReadDeadline(time.Now()) },
		net.ErrClosed:          func(near, _ *net.TCPConn) { _ = near.Close() },
		syscall.ECONNRESET:     func(_, far *net.TCPConn) { _, _ = far.SetLinger(0), far.Close() },
	} {
		near, far := socketPair(t)
		time.AfterFunc(10*time.Millisecond, func() { cause(near, far) })
		if n, err := rawio.Wrap(near).Read(make([]byte, 1)); n != 0 || !errors.Is(err, want) {
			t.Errorf("read %d bytes and %v, want %v", n, err, want)
		}
	}
}

func TestReadableSeesTheOtherSideClose(t *testing.T) {
	near, far := socketPair(t)
	raw, err := near.SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	readable := func() (ready bool) {
		_ = raw.Control(func(fd uintptr) { ready = rawio.Readable(fd) })
		return ready
	}
	if readable() {
		t.Error("an idle socket is readable")
	}
	_ = far.Close()
	_, _ = near.Read(make([]byte, 1)) // waits for the end to arrive
	if !readable() {
		t.Error("a closed socket is not readable")
	}
}
