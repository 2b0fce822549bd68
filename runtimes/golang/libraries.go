package golang

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"wirecost/runtimes"
)

// library says how to build a server on a module.
type library struct {
	runtimes.Library
	// server is the import path of the package whose function Serve makes the server.
	server string
	// tags, if set, returns the build tags that the module's source in dir needs, or why it cannot be used. It
	// looks at the source, since a checkout has no version to go by.
	tags func(dir string) ([]string, error)
}

var libraries = []library{
	{runtimes.Library{Protocol: "mcp", Package: "github.com/modelcontextprotocol/go-sdk", Oldest: "v1.2.0"},
		"wirecost/arms/mcp/server", mcpTags},
	{runtimes.Library{Protocol: "a2a", Package: "github.com/a2aproject/a2a-go/v2", Oldest: "v2.0.0"},
		"wirecost/arms/a2a/server", a2aTags},
}

func described() (all runtimes.Libraries) {
	for _, l := range libraries {
		all = append(all, l.Library)
	}
	return all
}

func mcpTags(dir string) (tags []string, _ error) {
	for _, feature := range []struct{ file, name, tagWithout string }{
		{"streamable.go", "PropagateRequestCancellation", "mcp_handshake_only"},
		{"transport.go", "MaxLineLength", "mcp_no_line_limit"},
	} {
		source, err := os.ReadFile(filepath.Join(dir, "mcp", feature.file))
		if err != nil {
			return nil, fmt.Errorf("not the source of the MCP Go SDK: %w", err)
		}
		if !bytes.Contains(source, []byte(feature.name)) {
			tags = append(tags, feature.tagWithout)
		}
	}
	return tags, nil
}

func a2aTags(dir string) ([]string, error) {
	for _, needed := range []string{"a2acompat/a2av0", "a2agrpc/v0", "a2agrpc/v1", "a2asrv/taskstore"} {
		if _, err := os.Stat(filepath.Join(dir, needed)); err != nil {
			return nil, fmt.Errorf(
				"this a2a-go lacks the package %s, which the server needs; use a release like v2.7.0", needed)
		}
	}
	return nil, nil
}
