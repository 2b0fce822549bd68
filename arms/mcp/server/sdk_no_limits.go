//go:build mcp_no_line_limit

package server

import (
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wirecost/arms"
)

func pipeTransport(input io.ReadCloser, output io.WriteCloser) mcp.Transport {
	return &mcp.IOTransport{Reader: input, Writer: output}
}

func sseHandler(server *mcp.Server) http.Handler {
	handler := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return http.MaxBytesHandler(handler, arms.MaxRequest)
}
