// Command mcp is a server as a new user of the official Go SDK would write it, with nothing of bench in it.
// Its one argument is the port. It is stateless, as revision 2026-07-28 requires.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type input struct {
	Text string `json:"text"`
}

type output struct {
	Result string `json:"result"`
}

func work(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, output, error) {
	return nil, output{fmt.Sprintf("processed:%s:%d", in.Text, len(in.Text))}, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "newcomer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "work", Description: "Process a text."}, work)
	http.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true}))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], nil))
}
