package bridge

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/wire"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/store/measure"
	"wirecost/workloads"
)

func TestMain(m *testing.M) {
	if control := os.Getenv(host.ControlVariable); control != "" {
		actAsClient(control)
	}
	os.Exit(m.Run())
}

// actAsClient sends each job's text to the server, unless the text names a fault.
func actAsClient(variable string) {
	address, password, _ := strings.Cut(variable, " ")
	control, _ := net.Dial("tcp", address)
	in, out := json.NewDecoder(control), json.NewEncoder(control)
	var first config
	_, _, _ = out.Encode(password), in.Decode(&first), out.Encode(host.Hello{})
	target, _ := url.Parse(first.URL)
	var counts measure.Counts
	for next := (request{}); in.Decode(&next) == nil; next = (request{}) {
		answer := map[string]any{"id": next.ID, "revision": "7", "counts": counts, "cpu_ns": 5}
		if op := next.Operation; op != nil {
			answer["result"], answer["first_event_ns"], answer["done_ns"] = op.Job.Result(), 10, 30
			switch op.Job.Text {
			case "crash":
				fmt.Fprintln(os.Stderr, "last words")
				os.Exit(3)
			case "silence":
				continue
			case "wrong":
				answer["result"] = "something else"
			case "impossible":
				answer["done_ns"] = time.Hour
			case "refused":
				answer["failure"] = map[string]any{"kind": "http_401", "status": 401, "message": "no entry"}
			default:
				conn, _ := net.Dial("tcp", target.Host)
				_, _ = io.WriteString(conn, op.Job.Text)
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.ReadAll(conn)
				counts.RoundTrips++
			}
		}
		_ = out.Encode(answer)
	}
	os.Exit(0)
}

// start joins a client to a server that answers with twice what it has read.
func start(t *testing.T) (*Client, *wire.Link) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			text, _ := io.ReadAll(conn)
			_, _ = conn.Write(append(text, text...))
			_ = conn.Close()
		}
	}()
	program, _ := os.Executable()
	target := &server.Server{URL: &url.URL{Scheme: "http", Host: listener.Addr().String()},
		Identity: server.Identity{Client: []string{program}}}
	link := wire.NewLink(t.Context(), wire.Config{URL: target.URL})
	client, err := Start(t.Context(), target, link, Options{Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client, link
}

func perform(t *testing.T, client *Client, text string, timeout time.Duration) pace.Outcome {
	op := &arms.Op{Context: t.Context(), Deadline: time.Now().Add(timeout), Job: workloads.Job{Text: text}}
	return pace.Target{Client: client, Exact: true}.Perform(op, arms.Streaming, 0)
}

func TestTimesComeFromTheClientAndBytesFromTheRelay(t *testing.T) {
	client, link := start(t)
	got := perform(t, client, "hello", time.Minute)
	if got.Failure != nil || got.FirstEvent.Sub(got.Sent) != 10 || got.Done.Sub(got.Sent) != 30 {
		t.Errorf("got %+v", got)
	}
	want := measure.Counts{RoundTrips: 1, Dials: 1, SentBytes: 5, ReceivedBytes: 10}
	if counts := client.Counts().Plus(link.Counts()); counts != want || client.CPU() != 5 {
		t.Errorf("counted %+v and %v of CPU", counts, client.CPU())
	}
	if client.Info().Revision != "7" || client.Err() != nil {
		t.Errorf("the client says %+v and %v", client.Info(), client.Err())
	}
}

func TestFaultsOfTheClientAreFailures(t *testing.T) {
	client, _ := start(t)
	for _, c := range []struct {
		text    string
		timeout time.Duration
		kind    arms.Kind
		says    string
	}{
		{"wrong", time.Minute, arms.WrongResult, "something else"},
		{"impossible", time.Minute, arms.Malformed, "1h"},
		{"refused", time.Minute, "http_401", "no entry"},
		{"silence", -grace, arms.Timeout, "did not answer"},
		{"crash", time.Minute, arms.Connection, "the client's process ended"},
	} {
		failure := perform(t, client, c.text, c.timeout).Failure
		if failure == nil || failure.Kind != c.kind || !strings.Contains(failure.Error(), c.says) {
			t.Errorf("%s: got %#v", c.text, failure)
		}
	}
	if err := client.Err(); err == nil || !strings.Contains(err.Error(), "last words") {
		t.Errorf("after a crash, the client says %v", err)
	}
}

func TestABacklogInTheClientIsLateness(t *testing.T) {
	var clock clockOffset
	asked := time.Now()
	for i, c := range []struct{ way, want time.Duration }{{50, 0}, {20, 0}, {90, 70}, {20, 0}} {
		since := time.Duration(i) * time.Second
		if got := clock.lateness(asked.Add(since), time.Hour+since+c.way); got != c.want {
			t.Errorf("request %d is %v late, want %v", i, got, c.want)
		}
	}
}
