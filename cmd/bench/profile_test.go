package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/pprof"
	"os"
	"sync/atomic"
)

type leaked struct {
	before *leaked
	_      [4088]byte
}

var lastLeaked atomic.Pointer[leaked]

//go:noinline
func leakFourKiB() {
	next := &leaked{}
	next.before = lastLeaked.Swap(next)
}

// leakyServer answers any JSON-RPC call on the port in its first argument. With a second, it serves pprof on another.
func leakyServer() {
	if len(os.Args) > 2 {
		debug := http.NewServeMux()
		debug.HandleFunc("/debug/pprof/", pprof.Index)
		debug.HandleFunc("/debug/pprof/profile", pprof.Profile)
		go func() { log.Fatal(http.ListenAndServe("127.0.0.1:0", debug)) }()
	}
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct{ ID json.RawMessage }
		if json.NewDecoder(r.Body).Decode(&call) != nil {
			http.NotFound(w, r)
			return
		}
		leakFourKiB()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":1}`, call.ID)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], answer))
}
