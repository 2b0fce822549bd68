package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
)

// gateway is run as "gateway PORT UPSTREAM BYTES". It adds a header of that size, and notes each upstream in a file.
func gateway() {
	upstream, err := url.Parse(os.Args[2])
	padding, _ := strconv.Atoi(os.Args[3])
	notes, _ := os.OpenFile("upstreams", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if fmt.Fprintln(notes, upstream); err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Host = upstream, ""
			r.Out.Header.Set("X-Padding", strings.Repeat("x", padding))
		},
	}))
}
