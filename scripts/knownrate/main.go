//go:build unix

// Command knownrate is a bare JSON-RPC server whose costs are known, to check bench against. It finishes exactly so
// many calls a second, computes for so long in each, and can warm up at a known pace. It can also be a gateway.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"wirecost/arms"
	"wirecost/arms/http/server"
	"wirecost/workloads"
)

var (
	rate      = flag.Float64("rate", 0, "the most calls a second; zero is no limit")
	host      = flag.String("host", "127.0.0.1", "the address to listen on")
	port      = flag.String("port", "0", "the port")
	work      = flag.Duration("work", 0, "CPU time in each call, once warm")
	coldCalls = flag.Int("cold-calls", 0, "over so many calls, that time falls from five times as much")
	upstream  = flag.String("upstream", "", "pass each call on to this URL")
	replicas  = flag.Int("replicas", 0, "spread the calls over so many processes, each with this rate and work")
)

func main() {
	flag.Parse()
	handler := withCosts(must(server.Serve(arms.Host{Worker: &workloads.Worker{}})).Handler)
	if *upstream != "" {
		handler = withCosts(relayTo(must(url.Parse(*upstream))))
	} else if *replicas > 0 {
		handler = relayTo(startReplicas()...)
	}
	log.Fatal(http.ListenAndServe(net.JoinHostPort(*host, *port), handler))
}

func withCosts(next http.Handler) http.Handler {
	// Each call books the next free turn, so a late timer cannot lower the rate.
	var mu sync.Mutex
	var free time.Time
	cold := *coldCalls
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if *rate > 0 {
			free = time.Now().Add(max(time.Until(free), 0) + time.Duration(float64(time.Second) / *rate))
		}
		turn, busy := free, *work+4**work*time.Duration(cold)/time.Duration(max(*coldCalls, 1))
		cold = max(cold-1, 0)
		mu.Unlock()
		compute(busy)
		time.Sleep(time.Until(turn))
		next.ServeHTTP(w, r)
	})
}

// compute goes by the thread's own clock, so that it uses as much CPU time on a busy machine.
func compute(length time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	used := func() time.Duration {
		var clock unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &clock) // every Unix has this clock
		return time.Duration(clock.Nano())
	}
	for began := used(); used()-began < length; {
		continue
	}
}

// relayTo takes its targets in turn.
func relayTo(targets ...*url.URL) http.Handler {
	var calls atomic.Int64
	return &httputil.ReverseProxy{
		Transport: &http.Transport{MaxIdleConnsPerHost: 1000},
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(targets[calls.Add(1)%int64(len(targets))]) },
	}
}

// startReplicas leaves it to bench to end them, with the rest of this command's processes.
func startReplicas() (addresses []*url.URL) {
	for range *replicas {
		free := must(net.Listen("tcp", "127.0.0.1:0"))
		address := &url.URL{Scheme: "http", Host: free.Addr().String()}
		replica := exec.Command(os.Args[0], "-port", address.Port(), "-rate", fmt.Sprint(*rate), "-work", work.String())
		must(0, free.Close())
		must(0, replica.Start())
		for _, err := net.Dial("tcp", address.Host); err != nil; _, err = net.Dial("tcp", address.Host) {
			time.Sleep(10 * time.Millisecond)
		}
		addresses = append(addresses, address)
	}
	return addresses
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
