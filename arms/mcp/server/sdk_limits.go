//go:build !mcp_no_line_limit

package server

import (
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
)

func pipeTransport(input io.ReadCloser, output io.WriteCloser) mcp.Transport {
	return &mcp.IOTransport{Reader: input, Writer: output, MaxLineLength: arms.MaxRequest}
}

func sseHandler(server *mcp.Server) http.Handler {
	options := &mcp.SSEOptions{MaxRequestBodyBytes: arms.MaxRequest}
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, options)
}
