package registry_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"wirecost/arms"
	"wirecost/internal/drive/armtest"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/registry"
	"wirecost/internal/store/measure"
)

// relay forwards TCP and keeps a copy of both directions. It shares no code with the meter.
type relay struct {
	net.Listener
	mu       sync.Mutex
	target   string
	up, down []*bytes.Buffer
}

func newRelay(t *testing.T, target string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r := &relay{Listener: listener, target: target}
	go func() {
		for near, err := r.Accept(); err == nil; near, err = r.Accept() {
			up, down := new(bytes.Buffer), new(bytes.Buffer)
			r.mu.Lock()
			r.up, r.down = append(r.up, up), append(r.down, down)
			far, err := net.Dial("tcp", r.target)
			r.mu.Unlock()
			if err != nil {
				near.Close()
				continue
			}
			go r.forward(near, far, up)
			go r.forward(far, near, down)
		}
	}()
	return r
}

func (r *relay) forward(from, to net.Conn, record *bytes.Buffer) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for n, _ := from.Read(buffer); n > 0; n, _ = from.Read(buffer) {
		r.mu.Lock()
		record.Write(buffer[:n])
		r.mu.Unlock()
		_, _ = to.Write(buffer[:n])
	}
}

func (r *relay) seen() (connections, requests, up, down int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.up {
		requests += countRequests(r.up[i].Bytes())
		up, down = up+int64(r.up[i].Len()), down+int64(r.down[i].Len())
	}
	return int64(len(r.up)), requests, up, down
}

func countRequests(stream []byte) (count int64) {
	if frames, ok := bytes.CutPrefix(stream, []byte(http2.ClientPreface)); ok {
		framer := http2.NewFramer(io.Discard, bytes.NewReader(frames))
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			if frame.Header().Type == http2.FrameHeaders {
				count++
			}
		}
		return count
	}
	reader := bufio.NewReader(bytes.NewReader(stream))
	for request, err := http.ReadRequest(reader); err == nil; request, err = http.ReadRequest(reader) {
		_, _ = io.Copy(io.Discard, request.Body)
		count++
	}
	return count
}

func TestTheMeterAgreesWithACountingRelay(t *testing.T) {
	protocols := registry.Protocols()
	for _, spec := range []string{
		"http", "http,client=sdk", "mcp", "mcp,session=stateful",
		"a2a", "a2a,version=0.3", "a2a,binding=rest", "a2a,binding=grpc",
	} {
		for _, connection := range []plan.Connection{plan.Reuse, plan.Close} {
			for _, mode := range arms.Modes() {
				t.Run(spec+"/"+string(connection)+"/"+string(mode), func(t *testing.T) {
					t.Parallel()
					compareWithRelay(t, protocols, spec, plan.Condition{
						Mode: mode, Connection: connection, Rate: 500, Concurrency: 4, Payload: 100,
						Work: 3 * time.Millisecond, Steps: 1, Poll: 2 * time.Millisecond,
						Duration: 10 * time.Millisecond,
					})
				})
			}
		}
	}
}

func compareWithRelay(t *testing.T, protocols arms.Set, spec string, condition plan.Condition) {
	arm, err := plan.ParseArm(protocols, spec)
	if err != nil {
		t.Fatal(err)
	}
	if skip := arm.Offer(protocols, condition).Skip; skip != "" {
		t.Skip(skip)
	}
	server, err := armtest.Serve(t, protocols, arm)
	if err != nil {
		t.Fatal(err)
	}
	calls, callbacks := newRelay(t, server.URL.Host), newRelay(t, "")
	server.URL.Host = calls.Addr().String()
	arm.CallbackURL = "http://" + callbacks.Addr().String()
	rig, err := armtest.Connect(t, protocols, arm, server)
	if err != nil {
		t.Fatal(err)
	}
	callbacks.mu.Lock()
	callbacks.target = rig.Receiver.Address()
	callbacks.mu.Unlock()

	rig.Link.SetReuse(condition.Connection == plan.Reuse)
	load := pace.Load{Condition: condition, Timeout: time.Minute, MaxWait: time.Minute}
	record, err := pace.Window(t.Context(), load, []pace.Target{rig.Target}, time.Time{})
	if err != nil || len(record.Targets[0].Failures) > 0 {
		t.Fatal(err, record.Targets)
	}

	// HTTP/2 goes on with pings and acknowledgements after the last reply, so both may need a moment.
	var got, want measure.Counts
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		got = rig.Counts()
		got.Events, got.RequestBodyBytes, got.ResponseBodyBytes = 0, 0, 0
		want.Dials, want.RoundTrips, want.SentBytes, want.ReceivedBytes = calls.seen()
		_, posts, posted, answered := callbacks.seen()
		want.Callbacks, want.ReceivedBytes, want.SentBytes = posts, want.ReceivedBytes+posted, want.SentBytes+answered
		if got == want {
			break
		}
	}
	if got != want || got.RoundTrips < 5 || (got.Callbacks > 0) != (condition.Mode == arms.Push) {
		t.Errorf("the meter has\n%+v, and the relay saw\n%+v", got, want)
	}
	if condition.Connection == plan.Close && got.Dials < 5 {
		t.Errorf("five operations on closed connections dialled %d times", got.Dials)
	}
}
