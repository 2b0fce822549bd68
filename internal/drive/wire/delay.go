package wire

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"

	"wirecost/internal/drive/clock"
)

const relayDialTimeout = 10 * time.Second

// startDelayRelay listens on listen and forwards to target as a link with its
// round-trip time would: half of it each way, after a whole one for TCP's
// handshake. It simulates distance, and neither bandwidth, loss nor slow start.
func (l *Link) startDelayRelay(listen, target string) (address string, err error) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return "", err
	}
	context.AfterFunc(l.ctx, func() { _ = listener.Close() })
	go func() {
		for l.ctx.Err() == nil {
			if near, err := listener.Accept(); err == nil {
				go l.relay(near, target)
			} else {
				l.noteLimit(err)
				_ = clock.Pause(l.ctx, 10*time.Millisecond) // until descriptors are free again
			}
		}
	}()
	return listener.Addr().String(), nil
}

func (l *Link) relay(near net.Conn, target string) {
	defer near.Close()
	ctx, rtt := l.ctx, l.config.RTT
	established := time.Now().Add(rtt)
	far, err := (&net.Dialer{Timeout: relayDialTimeout}).DialContext(ctx, "tcp", target)
	if err != nil {
		l.noteLimit(err)
		return
	}
	defer far.Close()
	defer context.AfterFunc(ctx, func() { _, _ = near.Close(), far.Close() })()

	var both sync.WaitGroup
	both.Go(func() { delay(ctx, near, far, established, rtt/2) })
	both.Go(func() { delay(ctx, far, near, established, rtt/2) })
	both.Wait()
}

type packet struct {
	data []byte // empty at the end of the stream
	due  time.Time
}

// delay copies one direction. Reading never waits for writing, so that data
// sent together arrives together.
func delay(ctx context.Context, from, to net.Conn, established time.Time, oneWay time.Duration) {
	packets := make(chan packet, 512)
	go func() {
		defer close(packets)
		buffer := make([]byte, 64<<10)
		for {
			n, _ := from.Read(buffer)
			departed := time.Now()
			if departed.Before(established) {
				departed = established
			}
			packets <- packet{bytes.Clone(buffer[:n]), departed.Add(oneWay)}
			if n == 0 {
				return
			}
		}
	}()

	timer := clock.NewTimer(ctx)
	defer timer.Close()
	for packet := range packets {
		_ = timer.Sleep(packet.due) // when ctx ends, the connections close
		if len(packet.data) == 0 {
			_ = to.(*net.TCPConn).CloseWrite()
		} else if _, err := to.Write(packet.data); err != nil {
			_ = from.Close()
		}
	}
}
