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
	go l.relayEach(listener, target, func(near, far net.Conn) {
		rtt := l.config.RTT
		established := time.Now().Add(rtt)
		var both sync.WaitGroup
		both.Go(func() { delay(l.ctx, near, far, established, rtt/2) })
		both.Go(func() { delay(l.ctx, far, near, established, rtt/2) })
		both.Wait()
	})
	return listener.Addr().String(), nil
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
