package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/goleak"

	"wirecost/arms"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.updateServerDate.func1"),
		goleak.IgnoreAnyFunction("os/signal.loop"))
}

// rawServer answers each request by calling reply, and closes the connection if that returns false.
func rawServer(t *testing.T, reply func(net.Conn, *http.Request) (keep bool)) *url.URL {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				reader := bufio.NewReader(conn)
				for request, err := http.ReadRequest(reader); err == nil; request, err = http.ReadRequest(reader) {
					_, _ = io.Copy(io.Discard, request.Body)
					if !reply(conn, request) {
						return
					}
				}
			}()
		}
	}()
	return &url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/"}
}

func says(t *testing.T, reply string, keep bool) *url.URL {
	return rawServer(t, func(conn net.Conn, _ *http.Request) bool {
		fmt.Fprint(conn, reply)
		return keep
	})
}

func ask(link *Link, request *arms.Request, timeout time.Duration) (messages []string, op *arms.Op, err error) {
	op = &arms.Op{Context: context.Background(), Deadline: time.Now().Add(timeout)}
	_, err = link.Do(op, request, func(message []byte) error {
		if messages = append(messages, string(message)); string(message) == "last" {
			return arms.ErrDone
		}
		return nil
	})
	return messages, op, err
}

func kindOf(err error) arms.Kind {
	if failure, ok := errors.AsType[*arms.Failure](err); ok {
		return failure.Kind
	}
	return ""
}

const (
	okHead     = "HTTP/1.1 200 OK\r\n"
	hello      = okHead + "Content-Length: 2\r\n\r\nhi"
	chunked    = okHead + "Transfer-Encoding: chunked\r\n\r\n"
	inChunks   = chunked + "1;x=y\r\nh\r\n1\r\ni\r\n0\r\nA: b\r\n\r\n"
	hints      = "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
	redirect   = "HTTP/1.1 307 Go\r\nLocation: /x\r\nContent-Length: 0\r\n\r\n"
	streamHead = okHead + "Content-Type: Text/Event-Stream; charset=utf-8\r\n\r\n"
)

func TestReplies(t *testing.T) {
	for name, c := range map[string]struct {
		reply string
		keep  bool
		want  []string
		kind  arms.Kind
	}{
		"length":           {reply: hello, keep: true, want: []string{"hi"}},
		"chunks":           {reply: inChunks, keep: true, want: []string{"hi"}},
		"until closed":     {reply: "HTTP/1.0 200 OK\r\n\r\nhi", want: []string{"hi"}},
		"early hints":      {reply: hints + hello, keep: true, want: []string{"hi"}},
		"no content":       {reply: "HTTP/1.1 204 No Content\r\n\r\n", keep: true},
		"stream left open": {reply: streamHead + "data: last\n\n", keep: true, want: []string{"last"}},
		"short body":       {reply: okHead + "Content-Length: 9\r\n\r\nhi", kind: arms.Truncated},
		"short chunk":      {reply: chunked + "9\r\nhi", kind: arms.Truncated},
		"bad chunk":        {reply: chunked + "zz\r\nhi\r\n", keep: true, kind: arms.Connection},
		"no reply":         {kind: arms.Connection},
		"not HTTP":         {reply: "SSH-2.0-Other\r\n\r\n", kind: arms.Malformed},
		"past the limit":   {reply: okHead + "Content-Length: 999999999\r\n\r\n", keep: true, kind: arms.TooLarge},
		"endless head":     {reply: okHead + "A: " + strings.Repeat("a", 1<<15), keep: true, kind: arms.TooLarge},
		"rate limit":       {reply: "HTTP/1.1 429 No\r\nContent-Length: 0\r\n\r\n", keep: true, kind: "http_429"},
		"redirect":         {reply: redirect, keep: true, kind: "http_307"},
	} {
		t.Run(name, func(t *testing.T) {
			link := NewLink(t.Context(), Config{URL: says(t, c.reply, c.keep)})
			for range 2 { // the second shows that the first left its connection in order
				messages, _, err := ask(link, &arms.Request{Body: []byte("{}")}, 30*time.Second)
				if kindOf(err) != c.kind || !slices.Equal(messages, c.want) {
					t.Fatalf("got %q, %q (%v)", messages, kindOf(err), err)
				}
			}
		})
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		address := &url.URL{Scheme: "http", Host: listener.Addr().String()}
		link := NewLink(t.Context(), Config{URL: address, HTTP2: http2})
		if _, _, err := ask(link, &arms.Request{}, 300*time.Millisecond); kindOf(err) != arms.Timeout {
			t.Errorf("HTTP/2 %v: got %v", http2, err)
		}
		listener.Close()
	}
}

func TestAConnectionThatTheServerClosedWhileIdleIsNoFailure(t *testing.T) {
	closed := make(chan struct{}, 2)
	link := NewLink(t.Context(), Config{URL: rawServer(t, func(conn net.Conn, _ *http.Request) bool {
		fmt.Fprint(conn, hello)
		conn.Close()
		closed <- struct{}{}
		return false
	})})
	for range 2 {
		if _, _, err := ask(link, &arms.Request{}, time.Minute); err != nil {
			t.Fatal(err)
		}
		<-closed
		link.latest.Load().idle[0].idleSince = time.Time{}
	}
	if counts := link.Counts(); counts.Dials != 2 || counts.RoundTrips != 2 || counts.IdleCloses != 1 {
		t.Errorf("got %+v", counts)
	}
}

func TestTheArmsHeadersStayOnItsHost(t *testing.T) {
	own := rawServer(t, func(conn net.Conn, request *http.Request) bool {
		token := "[" + request.Header.Get("Authorization") + "]"
		fmt.Fprintf(conn, "%sContent-Length: %d\r\n\r\n%s", okHead, len(token), token)
		return true
	})
	link := NewLink(t.Context(), Config{URL: own, Headers: []arms.Header{{Name: "Authorization", Value: "secret"}}})
	other := &url.URL{Scheme: "http", Host: "localhost:" + own.Port()}
	for target, want := range map[*url.URL]string{own: "[secret]", other: "[]"} {
		if messages, _, err := ask(link, &arms.Request{URL: target}, time.Minute); err != nil || messages[0] != want {
			t.Errorf("%s: got %q, %v", target, messages, err)
		}
	}
	broken := &arms.Request{Headers: []arms.Header{{Name: "Session", Value: "a\r\nB: c"}}}
	if _, _, err := ask(link, broken, time.Minute); kindOf(err) != arms.Malformed {
		t.Errorf("a line break in a header: got %v", err)
	}
}

func TestDialFailuresAreBlamedOnTheRightMachine(t *testing.T) {
	for _, limit := range localLimits {
		err := &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", limit)}
		if got := dialFailure(err).Kind; got != arms.DriverLimits {
			t.Errorf("%v: got %s", limit, got)
		}
	}
	server := httptest.NewServer(nil)
	server.Close()
	address, _ := url.Parse(server.URL)
	for _, rtt := range []time.Duration{0, time.Millisecond} {
		err := NewLink(t.Context(), Config{URL: address, RTT: rtt}).Prime(1, time.Now().Add(time.Minute))
		if kindOf(err) != arms.Unreachable {
			t.Errorf("rtt %v: got %v", rtt, err)
		}
	}
}

// Only the lower bounds are checked: a busy machine can add to a delay and never take from it.
func TestDistanceDelaysRequestsHandshakesAndTLS(t *testing.T) {
	const rtt = 20 * time.Millisecond
	secure := httptest.NewTLSServer(http.NotFoundHandler())
	defer secure.Close()
	secureURL, _ := url.Parse(secure.URL)
	trust := secure.Client().Transport.(*http.Transport).TLSClientConfig
	for name, c := range map[string]struct {
		url   *url.URL
		tls   *tls.Config
		reuse bool
		trips time.Duration
	}{
		"reused": {says(t, hello, true), nil, true, 1},
		"new":    {says(t, hello, true), nil, false, 2},
		"TLS":    {secureURL, trust, false, 3},
	} {
		link := NewLink(t.Context(), Config{URL: c.url, TLS: c.tls, RTT: rtt})
		if err := link.Prime(1, time.Now().Add(time.Minute)); err != nil {
			t.Fatal(err)
		}
		link.closeEach.Store(!c.reuse)
		_, op, err := ask(link, &arms.Request{}, time.Minute)
		if took := time.Since(op.Sent); took < c.trips*rtt || (err != nil && kindOf(err) != "http_404") {
			t.Errorf("%s: took %v, %v", name, took, err)
		}
	}
	err := NewLink(t.Context(), Config{URL: secureURL}).Prime(1, time.Now().Add(time.Minute))
	if kindOf(err) != arms.TLS {
		t.Errorf("an unknown authority: got %v", err)
	}
}

func TestTheReceiverChecksItsToken(t *testing.T) {
	link := NewLink(t.Context(), Config{})
	receiver, err := link.NewReceiver(ReceiverConfig{})
	if err != nil {
		t.Fatal(err)
	}
	inbox := receiver.Open()
	for _, c := range []struct {
		header, value string
		status        int
		kind          arms.Kind
	}{
		{"X-A2A-Notification-Token", inbox.Webhook.Token, 204, ""},
		{"Authorization", "Bearer " + inbox.Webhook.Token, 204, ""},
		{"Authorization", "bearer " + inbox.Webhook.Token, 204, ""},
		{"Authorization", "Bearer other", 401, arms.BadToken},
	} {
		request, _ := http.NewRequest(http.MethodPost, inbox.Webhook.URL, strings.NewReader("news"))
		request.Header.Set(c.header, c.value)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		callback := inbox.Next(&arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute)})
		if response.StatusCode != c.status || kindOf(callback.Err) != c.kind ||
			(string(callback.Body) == "news") != (c.kind == "") {
			t.Errorf("%s: status %d, %+v", c.value, response.StatusCode, callback)
		}
	}
	if err := inbox.Next(&arms.Op{Context: t.Context(), Deadline: time.Now()}).Err; kindOf(err) != arms.Timeout {
		t.Errorf("no callback: got %v", err)
	}
}

func events(link *Link, stream io.Reader) (messages []string, err error) {
	e := exchange{link: link, op: &arms.Op{}, request: &arms.Request{}, each: func(message []byte) error {
		messages = append(messages, string(message))
		return nil
	}}
	err = e.readEvents(stream)
	return messages, err
}

var streams = map[string][]string{
	"data: a\n\ndata:b\n\n":                                             {"a", "b"},
	"data: a\r\n\r\ndata: b\r\rdata: c\n\n":                             {"a", "b", "c"},
	"\ufeffdata: a\n\n":                                                 {"a"},
	"data: a\ndata\ndata:  b\n\n":                                       {"a\n\n b"},
	"data: a\r\ndata: b\r\n\r\n":                                        {"a\nb"},
	": comment\n\nid: 1\ndata:\n\nretry: 5\n\n":                         nil,
	"event: ping\ndata: 1\n\nevent: message\nother: y\ndata: a\n\n\n\n": {"a"},
	"data: a\n\ndata: cut off\n":                                        {"a"},
	"Data: a\ndata : b\n\n":                                             nil,
}

func TestEventStreamsFollowTheWHATWGRules(t *testing.T) {
	for stream, want := range streams {
		for _, reader := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got, err := events(&Link{}, reader); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q: got %q, %v", stream, got, err)
			}
		}
	}
}

func TestDecodingAnEventDoesNotDelayTheNextOnesArrival(t *testing.T) {
	stream, server := io.Pipe()
	decoding, read := make(chan struct{}), make(chan struct{})
	go func() {
		fmt.Fprint(server, "data: result\n\n")
		<-decoding
		fmt.Fprint(server, "data: completed\n\n")
		fmt.Fprint(server, ":\n") // is taken only after the event before it was stamped
		close(read)
		server.Close()
	}()
	var decoded time.Time
	e := exchange{link: &Link{}, op: &arms.Op{}, request: &arms.Request{}, each: func(message []byte) error {
		if string(message) == "result" {
			close(decoding)
			<-read
			decoded = time.Now()
		}
		return nil
	}}
	if err := e.readEvents(stream); err != nil || e.op.Arrived.After(decoded) {
		t.Errorf("the last event arrived %v after the first was decoded: %v", e.op.Arrived.Sub(decoded), err)
	}
}

// Neither the cut into packets nor the choice of client may change what is counted.
func FuzzEventCounts(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		link := &Link{}
		whole, _ := events(link, strings.NewReader(stream))
		pieces, _ := events(&Link{}, iotest.OneByteReader(strings.NewReader(stream)))
		counter := eventParser{meter: &meter{}}
		fmt.Fprint(&counter, stream)
		if !slices.Equal(whole, pieces) || counter.meter.events.Load() != link.Counts().Events {
			t.Errorf("whole %q, in pieces %q, counted %d", whole, pieces, counter.meter.events.Load())
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add(hello)
	f.Add(streamHead + "data: a\n\n")
	f.Add(okHead + "Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, reply string) {
		near, far := net.Pipe()
		defer near.Close()
		go func() {
			fmt.Fprint(far, reply)
			far.Close()
		}()
		c := &conn{Conn: near}
		c.reader = bufio.NewReaderSize(c, readBuffer)
		e := exchange{link: &Link{learned: &learned{}}, op: &arms.Op{}, request: &arms.Request{KeepHeader: true}}
		err := e.readReply(c, new(fasthttp.ResponseHeader))
		if (err != nil && kindOf(err) == "") || e.link.Counts().ResponseBodyBytes > int64(len(reply)) {
			t.Errorf("%v, %+v", err, e.link.Counts())
		}
	})
}

func TestTheClockStopsBeforeAReplyIsDecoded(t *testing.T) {
	link := NewLink(t.Context(), Config{URL: says(t, hello, true)})
	op := &arms.Op{Context: t.Context(), Deadline: time.Now().Add(time.Minute)}
	var firstSent, decoding time.Time
	for range 2 { // as in polling, where the clock runs from the first request
		_, err := link.Do(op, &arms.Request{}, func([]byte) error {
			decoding = time.Now()
			return nil
		})
		if firstSent.IsZero() {
			firstSent = op.Sent
		}
		if err != nil || op.Sent != firstSent || !op.Arrived.After(op.Sent) || op.Arrived.After(decoding) {
			t.Errorf("%v: first sent %v, decoded %v, %+v", err, firstSent, decoding, op)
		}
	}
}

func TestAnExtraStepStaysOutOfTheSetupsTotal(t *testing.T) {
	link := NewLink(t.Context(), Config{})
	for _, step := range []arms.Step{{Name: "needed"}, {Name: "shown", Extra: true}} {
		_ = link.Step(step, func() error {
			link.Count(arms.Traffic{RoundTrips: 1})
			return nil
		})
	}
	if setup := link.Setup(); setup.Total.RoundTrips != 1 || setup.Steps[1].Counts.RoundTrips != 1 {
		t.Errorf("got %+v", setup)
	}
}
