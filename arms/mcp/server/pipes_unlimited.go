//go:build mcp_no_line_limit

package server

import (
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func pipeTransport(input io.ReadCloser, output io.WriteCloser) mcp.Transport {
	return &mcp.IOTransport{Reader: input, Writer: output}
}
