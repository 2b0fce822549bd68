package wire

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wirecost/arms"
)

// sender sends a body and returns the reply's messages, joined.
type sender func(link *Link, body string) (string, error)

func sendByDo(link *Link, body string) (string, error) {
	messages, _, err := ask(link, &arms.Request{Body: []byte(body)}, time.Minute)
	return strings.Join(messages, ""), err
}

func sendByNetHTTP(link *Link, body string) (string, error) {
	reply, err := link.HTTPClient().Post(link.config.URL.String(), "text/plain", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode/100 != 2 {
		return "", arms.FailResponse(reply.StatusCode, reply.Header, text)
	}
	return string(text), err
}

// linkTo returns a link to someone else's server, at the path /a.
func linkTo(t *testing.T, http2 bool, handler http.HandlerFunc) *Link {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL + "/a")
	link := NewLink(t.Context(), Config{URL: address, HTTP2: http2, Foreign: true, KeepCookies: true})
	t.Cleanup(link.Close)
	return link
}

func eachVersion(t *testing.T, test func(t *testing.T, http2 bool)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, false) })
	t.Run("HTTP2", func(t *testing.T) { test(t, true) })
}

// eachClient runs a test with the link's two own clients, and with the one for official SDKs.
func eachClient(t *testing.T, test func(t *testing.T, http2 bool, send sender)) {
	eachVersion(t, func(t *testing.T, http2 bool) { test(t, http2, sendByDo) })
	t.Run("SDK", func(t *testing.T) { test(t, false, sendByNetHTTP) })
}

func inSetup(link *Link, send sender) (reply string, err error) {
	err = link.DuringSetup(func() (err error) {
		reply, err = send(link, "body")
		return err
	})
	return reply, err
}

func sendEvents(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

func gzipped(text string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprint(writer, text)
	writer.Close()
	return packed.Bytes()
}

func TestCookiesStayWithTheirLink(t *testing.T) {
	eachClient(t, func(t *testing.T, http2 bool, send sender) {
		link := linkTo(t, http2, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Add("Set-Cookie", "replica=long-enough; Path=/")
			w.Header().Add("Set-Cookie", "elsewhere=1; Path=/b")
			fmt.Fprint(w, "got ", r.Header.Values("Cookie"))
		})
		link.config.Headers = []arms.Header{{Name: "Cookie", Value: "own=1; replica=old"}}
		const before, after = "got [own=1; replica=old]", "got [replica=long-enough; own=1]"
		for i, next := range []*Link{link, link, link.Side().(*Link), NewLink(t.Context(), link.config)} {
			if got, err := send(next, "body"); got != []string{before, after, after, before}[i] {
				t.Errorf("request %d: %q, %v", i, got, err)
			}
		}
		if secrets := link.Secrets(); !slices.Equal(secrets, []string{"long-enough"}) {
			t.Errorf("the secrets are %q", secrets)
		}
	})
}

func TestGzipIsReadAndCountedAsSent(t *testing.T) {
	text := strings.Repeat("a", 5000)
	eachClient(t, func(t *testing.T, http2 bool, send sender) {
		bodies := map[string]string{"text/plain": text, "text/event-stream": "data:" + text + "\n\n"}
		for contentType, body := range bodies {
			link := linkTo(t, http2, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", contentType)
				w.Header().Set("Content-Encoding", "gzip")
				_, _ = w.Write(gzipped(body))
			})
			got, err := send(link, "body")
			if !strings.Contains(got, text) || link.Counts().ResponseBodyBytes != int64(len(gzipped(body))) {
				t.Errorf("%s: %d bytes, %v, %+v", contentType, len(got), err, link.Counts())
			}
		}
	})
}

func TestAnEncodingThatCannotBeReadIsNamed(t *testing.T) {
	for encoding, want := range map[string]string{"br": "Accept-Encoding: identity", "gzip": "not the gzip"} {
		reply := okHead + "Content-Encoding: " + encoding + "\r\nContent-Length: 12\r\n\r\nnot packed.."
		_, err := sendByDo(NewLink(t.Context(), Config{URL: says(t, reply, true)}), "")
		if kindOf(err) != arms.Malformed || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", encoding, err)
		}
	}
}

func TestOnlyTheSetupFollowsARedirect(t *testing.T) {
	eachClient(t, func(t *testing.T, http2 bool, send sender) {
		link := linkTo(t, http2, func(w http.ResponseWriter, r *http.Request) {
			if next := map[string]string{"/a": "/b/", "/b/": "c?k=v"}[r.URL.Path]; next != "" {
				http.Redirect(w, r, next, http.StatusTemporaryRedirect)
				return
			}
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %s", r.Method, r.URL, body)
		})
		const want = "POST /b/c?k=v body"
		_, err := send(link, "body")
		if kindOf(err) != "http_307" || !strings.Contains(err.Error(), "(Location: /b/)") {
			t.Errorf("under load: %v", err)
		}
		if got, err := inSetup(link, send); got != want || link.Counts().RoundTrips != 2 {
			t.Errorf("in the setup: %q, %v, %+v", got, err, link.Counts())
		}
		config := link.config
		config.Detours = link.Detours()
		next := NewLink(t.Context(), config)
		if got, err := send(next, "body"); got != want || next.Counts().RoundTrips != 1 || next.URL().Path != "/b/c" {
			t.Errorf("in the next round: %q, %v, %+v", got, err, next.Counts())
		}
		if notes := fmt.Sprint(link.Detours().Notes()); !strings.Contains(notes, "/a redirects to /b/c,") {
			t.Errorf("the notes are %s", notes)
		}
	})
}

func TestRedirectsThatTheSetupDoesNotFollow(t *testing.T) {
	var strays atomic.Int64
	other := linkTo(t, false, func(http.ResponseWriter, *http.Request) { strays.Add(1) }).URL().String()
	for name, c := range map[string]struct {
		status   int
		to       string
		requests int64
	}{
		"to another origin": {307, other + "?code=private", 1},
		"to a login form":   {302, "/login?code=private", 1},
		"in a circle":       {308, "/a", maxTries},
	} {
		var requests atomic.Int64
		link := linkTo(t, false, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			http.Redirect(w, r, c.to, c.status)
		})
		_, err := inSetup(link, sendByDo)
		shown, _, _ := strings.Cut(c.to, "?")
		if !strings.Contains(fmt.Sprint(err), "(Location: "+shown+")") ||
			requests.Load() != c.requests || strays.Load() > 0 {
			t.Errorf("%s: %v after %d requests", name, err, requests.Load())
		}
	}
}

func TestTheSetupWaitsOutRetryAfterWithinItsDeadline(t *testing.T) {
	eachClient(t, func(t *testing.T, http2 bool, send sender) {
		t.Parallel()
		var requests atomic.Int64
		link := linkTo(t, http2, func(w http.ResponseWriter, _ *http.Request) {
			if wait := []string{"1", "", "3600", "1"}[requests.Add(1)-1]; wait != "" {
				w.Header().Set("Retry-After", wait)
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		began := time.Now()
		_, err := inSetup(link, send)
		if err != nil || time.Since(began) < time.Second || link.Counts().RoundTrips != 1 {
			t.Errorf("%v after %v, %+v", err, time.Since(began), link.Counts())
		}
		if _, err := inSetup(link, send); !strings.Contains(fmt.Sprint(err), "(Retry-After: 3600)") {
			t.Errorf("a wait past the deadline: %v", err)
		}
		if _, err := send(link, "body"); kindOf(err) != "http_429" {
			t.Errorf("under load: %v", err)
		}
	})
}

func TestAUserAgentIsSentOnlyWhereItHelps(t *testing.T) {
	for _, helps := range []bool{true, false} {
		link := linkTo(t, false, func(w http.ResponseWriter, r *http.Request) {
			if !helps || r.UserAgent() == "" {
				w.WriteHeader(http.StatusForbidden)
				fmt.Fprint(w, "<html>Forbidden</html>")
			}
		})
		_, setupErr := inSetup(link, sendByDo)
		_, loadErr := sendByDo(link, "body")
		if (setupErr == nil) != helps || (loadErr == nil) != helps || (link.Detours().Notes() != nil) != helps {
			t.Errorf("helps %v: %v, %v, %q", helps, setupErr, loadErr, link.Detours().Notes())
		}
	}
}

func TestAStreamThatStaysOpenDoesNotHoldItsOperation(t *testing.T) {
	eachVersion(t, func(t *testing.T, http2 bool) {
		end := make(chan struct{})
		link := linkTo(t, http2, func(w http.ResponseWriter, r *http.Request) {
			sendEvents(w, "data: last\n\n")
			select {
			case <-end:
				sendEvents(w, ": the rest\n")
			case <-r.Context().Done():
			}
		})
		if got, err := sendByDo(link, ""); got != "last" || err != nil || link.Counts().OpenStreams != 1 {
			t.Fatalf("the first stream: %q, %v, %+v", got, err, link.Counts())
		}

		// From here on the link lingers for an hour, which an operation that waited for it would show.
		link.config.RTT = time.Hour
		before := link.Counts()
		if got, err := sendByDo(link, ""); got != "last" || err != nil {
			t.Fatalf("the second stream: %q, %v", got, err)
		}
		close(end)
		link.Drain()
		if counts := link.Counts().Minus(before); counts.ResponseBodyBytes != 23 || counts.OpenStreams != 0 {
			t.Errorf("the rest of the stream was not read: %+v", counts)
		}
		before = link.Counts()
		if _, err := sendByDo(link, ""); err != nil || link.Counts().Dials != before.Dials {
			t.Errorf("the connection was not kept: %v, %+v", err, link.Counts())
		}
	})
}

func TestAStandingStreamOutlivesItsDeadlineAndIsCountedApart(t *testing.T) {
	eachVersion(t, func(t *testing.T, http2 bool) {
		t.Parallel()
		more := make(chan struct{})
		link := linkTo(t, http2, func(w http.ResponseWriter, r *http.Request) {
			sendEvents(w, "event: endpoint\ndata: /b\n\n")
			<-more
			sendEvents(w, "retry: 250\nid: 7\ndata: ping\n\nid: 8\ndata: cut off")
			<-r.Context().Done()
		})
		link.SetReuse(false)
		ctx, cancel := context.WithCancel(t.Context())
		op := &arms.Op{Context: ctx, Deadline: time.Now().Add(time.Second)}
		time.AfterFunc(time.Until(op.Deadline)+50*time.Millisecond, func() { close(more) })
		var seen []string
		response, _ := link.Side().Do(op, &arms.Request{
			Method: http.MethodGet, Standing: true,
			OnHead: func(head arms.Response) { seen = append(seen, fmt.Sprint(head.Status, head.Stream)) },
			OtherEvent: func(eventType string, data []byte) error {
				seen = append(seen, eventType+" "+string(data))
				return nil
			},
		}, func(message []byte) error {
			seen = append(seen, string(message))
			cancel()
			return nil
		})
		counts := link.Counts()
		if !slices.Equal(seen, []string{"200 true", "endpoint /b", "ping"}) ||
			response.LastEventID != "7" || response.Retry != 250*time.Millisecond {
			t.Errorf("saw %q, %+v", seen, response)
		}
		if counts.SideBytes < 100 || counts.RoundTrips+counts.Events+counts.Dials+counts.ReceivedBytes != 0 {
			t.Errorf("counted %+v", counts)
		}
	})
}

func TestAnUrgentMessageIsDecodedBeforeTheNextIsRead(t *testing.T) {
	var seen []string
	e := exchange{link: &Link{}, op: &arms.Op{}, each: func(message []byte) error {
		seen = append(seen, string(message))
		return nil
	}}
	e.request = &arms.Request{Urgent: func(message []byte) bool { return string(message) == "ping" }}
	parser := eventParser{meter: &meter{}, messages: &backlog{exchange: &e}}
	fmt.Fprint(&parser, "data: news\n\ndata: ping\n\n")
	if !slices.Equal(seen, []string{"news", "ping"}) {
		t.Errorf("saw %q", seen)
	}
}

func TestSideMessagesAndStrayLinesOnPipesAreCountedApart(t *testing.T) {
	near, far := net.Pipe()
	link := NewLink(t.Context(), Config{Pipes: near})
	go fmt.Fprint(far, "a log line\nping\nresult\n")
	if _, err := link.Pipes().Read(make([]byte, 100)); err != nil {
		t.Fatal(err)
	}
	link.Count(arms.Traffic{StrayBytes: 11})
	link.Side().Count(arms.Traffic{ResponseBytes: 4, Renewals: 1})
	if c := link.Counts(); c.ReceivedBytes != 7 || c.StrayBytes != 11 || c.SideBytes != 5 || c.Renewals != 1 {
		t.Errorf("counted %+v", c)
	}
}

func TestAGRPCStreamOfOneMessageIsOneEvent(t *testing.T) {
	link := linkTo(t, true, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		_, _ = w.Write(frameGRPC([]byte("last")))
	})
	for events, streams := range []bool{false, true} {
		_, _, err := ask(link, &arms.Request{GRPC: true, Streams: streams}, time.Minute)
		if err != nil || link.Counts().Events != int64(events) {
			t.Errorf("streams %v: %v, %+v", streams, err, link.Counts())
		}
	}
}

func TestARequestThatCrossesAnIdleTimeoutSaysSo(t *testing.T) {
	for _, rested := range []bool{true, false} {
		var requests atomic.Int64
		link := NewLink(t.Context(), Config{URL: rawServer(t, func(conn net.Conn, _ *http.Request) bool {
			if requests.Add(1) == 1 {
				fmt.Fprint(conn, hello)
			}
			return requests.Load() < 2
		})})
		if _, err := sendByDo(link, ""); err != nil {
			t.Fatal(err)
		}
		// A long way to the server leaves a busy machine time for the crossing.
		link.config.RTT = time.Hour
		since := map[bool]time.Duration{true: -time.Hour, false: time.Hour}[rested]
		link.latest.Load().idle[0].idleSince = time.Now().Add(since)
		_, err := sendByDo(link, "")
		if kindOf(err) != arms.Connection || strings.Contains(err.Error(), IdleTimeoutHint) != rested {
			t.Errorf("rested %v: %v", rested, err)
		}
	}
}

func TestEndlessRepliesShareOneBudget(t *testing.T) {
	defer func(budget int64) { replyBudget = budget }(replyBudget)
	replyBudget = 1 << 20
	event := "data: " + strings.Repeat("a", 8<<10) + "\n\n"
	eachClient(t, func(t *testing.T, http2 bool, send sender) {
		link := linkTo(t, http2, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			switch string(body) {
			case "stream":
				w.Header().Set("Content-Type", "text/event-stream")
			case "gzip":
				w.Header().Set("Content-Encoding", "gzip")
				_, _ = w.Write(gzipped(strings.Repeat(event, 500)))
				return
			case "plain":
			default:
				_, _ = w.Write(body)
				return
			}
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, event)
			}
		})
		var all sync.WaitGroup
		for _, kind := range slices.Repeat([]string{"plain", "stream", "gzip"}, 3) {
			all.Go(func() {
				_, err := send(link, kind)
				if kindOf(err) != arms.TooLarge || !strings.Contains(err.Error(), "1 MiB together") {
					t.Errorf("%s: got %v", kind, err)
				}
			})
		}
		all.Wait()
		if got, err := send(link, strings.Repeat("a", 2<<20)); len(got) != 2<<20 || replyBytes.Load() != 0 {
			t.Errorf("an echo: %d bytes, %v; %d bytes are still held", len(got), err, replyBytes.Load())
		}
	})
}

func TestALongReplyOfUnknownLengthArrivesWhole(t *testing.T) {
	for _, size := range []int{64 << 10, 64<<10 + 1, 1 << 20} {
		want := strings.Repeat("0123456789", size)[:size]
		link := NewLink(t.Context(), Config{URL: says(t, "HTTP/1.0 200 OK\r\n\r\n"+want, false)})
		if got, err := sendByDo(link, ""); got != want {
			t.Errorf("got %d bytes of %d, %v", len(got), size, err)
		}
	}
}
