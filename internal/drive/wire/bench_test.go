package wire

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
)

// BenchmarkDo shows the link's own allocations: its server allocates nothing.
func BenchmarkDo(b *testing.B) {
	events := strings.Repeat("event: message\ndata: "+strings.Repeat("a", 200)+"\n\n", 4)
	const chunkedStream = okHead + "Content-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
	for name, reply := range map[string]string{
		"whole":  hello,
		"stream": fmt.Sprintf("%s%x\r\n%s\r\n0\r\n\r\n", chunkedStream, len(events), events),
	} {
		b.Run(name, func(b *testing.B) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				b.Fatal(err)
			}
			defer listener.Close()
			go func() {
				conn, err := listener.Accept()
				for in, out := make([]byte, 4096), []byte(reply); err == nil; {
					if _, err = conn.Read(in); err == nil {
						_, err = conn.Write(out)
					}
				}
			}()
			link := NewLink(b.Context(), Config{URL: &url.URL{Scheme: "http", Host: listener.Addr().String()}})
			op := &arms.Op{Context: b.Context(), Deadline: time.Now().Add(time.Hour)}
			request := &arms.Request{Body: []byte("{}")}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := link.Do(op, request, func([]byte) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
