// Command knownrate is a bare JSON-RPC server that finishes exactly so many
// calls a second, to check bench capacity against. It can also warm up at a known pace.
package main

import (
	"flag"
	"log"
	"net/http"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/arms/http/server"
	"wirecost/workloads"
)

func main() {
	rate := flag.Float64("rate", 500, "calls a second")
	port := flag.String("port", "0", "the port on loopback")
	work := flag.Duration("work", 0, "busy time in each call, once warm")
	coldCalls := flag.Int("cold-calls", 0, "over so many calls, that time falls from five times as much")
	flag.Parse()
	bare, err := server.Serve(arms.Host{Worker: &workloads.Worker{}})
	if err != nil {
		log.Fatal(err)
	}

	// Each call books the next free turn, so a late timer cannot lower the rate.
	var mu sync.Mutex
	var free time.Time
	cold := *coldCalls
	log.Fatal(http.ListenAndServe("127.0.0.1:"+*port, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		wait := max(time.Until(free), 0) + time.Duration(float64(time.Second) / *rate)
		free = time.Now().Add(wait)
		busy := *work + 4**work*time.Duration(cold)/time.Duration(max(*coldCalls, 1))
		cold = max(cold-1, 0)
		mu.Unlock()
		for began := time.Now(); time.Since(began) < busy; {
			continue
		}
		time.Sleep(wait)
		bare.Handler.ServeHTTP(w, r)
	})))
}
