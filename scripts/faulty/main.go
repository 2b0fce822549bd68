// Command faulty is an MCP server with one planted fault, for measure-gate.sh. Its tool echo waits 2 ms and returns
// its text.
//
// Usage: faulty FAULT PORT
package main

import (
	"bytes"
	"context"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type input struct {
	Text string `json:"text"`
}

var (
	lock  sync.Mutex
	kept  [][]byte
	calls atomic.Int64
)

func query(string) { time.Sleep(2 * time.Millisecond) }

func keep(size int) {
	lock.Lock()
	defer lock.Unlock()
	kept = append(kept, bytes.Repeat([]byte{1}, size))
}

func spin(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); {
		continue
	}
}

// faults holds what each one does at the start, and in a call in place of the query.
var faults = map[string]struct {
	start func()
	call  func(text string)
}{
	"healthy":     {call: query},
	"grows":       {func() { keep(100 << 20) }, query},
	"starts-late": {func() { time.Sleep(200 * time.Millisecond) }, query},
	"computes":    {call: func(string) { spin(2 * time.Millisecond) }},
	"blocks": {call: func(text string) {
		lock.Lock()
		defer lock.Unlock()
		query(text)
	}},
	"copies": {call: func(text string) {
		for end := 64 << 10; end < len(text); end += 8 << 10 {
			_ = strings.Clone(text[:end])
		}
		query(text)
	}},
	"spins": {func() {
		go func() {
			for range time.Tick(20 * time.Millisecond) {
				spin(time.Millisecond)
			}
		}()
	}, query},
	"leaks-memory": {call: func(text string) {
		keep(4 << 10)
		query(text)
	}},
	"leaks-processes": {call: func(text string) {
		if calls.Add(1)%50 == 0 {
			_ = exec.Command("sleep", "60").Start() // bench ends it with the server
		}
		query(text)
	}},
}

func main() {
	if len(os.Args) != 3 || faults[os.Args[1]].call == nil {
		log.Fatal("usage: faulty FAULT PORT")
	}
	fault := faults[os.Args[1]]
	if fault.start != nil {
		fault.start()
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "faulty", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"},
		func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			fault.call(in.Text)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: in.Text}}}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[2], handler))
}
