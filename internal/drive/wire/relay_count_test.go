package wire

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func countingRelay(t *testing.T, handler http.HandlerFunc) (*Link, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	link := NewLink(t.Context(), Config{})
	t.Cleanup(link.Close)
	link.CountInRelay(true)
	address, err := link.RelayToServer(server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return link, address
}

func TestARelayCountsEachMessageBeforeItArrivesAndHoldsNoneBack(t *testing.T) {
	const event = "data: one\n\n"
	seen := make(chan struct{}, 1)
	link, address := countingRelay(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, event)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-seen:
			fmt.Fprintf(w, ": no event\n\ndata: %s\n\n", body)
		case <-r.Context().Done():
		}
	})
	client, large := http.Client{Transport: &http.Transport{}, Timeout: time.Minute}, strings.Repeat("x", 100_000)
	var received int
	for calls := int64(1); calls <= 2; calls++ {
		response, err := client.Post("http://"+address, "text/plain", strings.NewReader(large))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(response.Body, make([]byte, len(event))); err != nil {
			t.Fatal(err)
		}
		seen <- struct{}{}
		rest, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		received += len(event) + len(rest)
		if got := link.Counts(); err != nil || got.RoundTrips != calls || got.Events != 2*calls || got.Dials != 1 ||
			got.RequestBodyBytes != calls*int64(len(large)) || got.ResponseBodyBytes != int64(received) {
			t.Errorf("after %d calls and %d bytes: %+v, %v", calls, received, got, err)
		}
	}
}

func TestACountingRelayPassesOnWhatItCannotRead(t *testing.T) {
	link, address := countingRelay(t, http.NotFound)
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprint(conn, "no request\r\n\r\n")
	if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), "400") || link.Counts().RoundTrips != 0 {
		t.Errorf("got %q and %+v", reply, link.Counts())
	}
}
