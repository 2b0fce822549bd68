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
	{runtimes.Library{Protocol: "mcp", Package: "github.com/modelcontextprotocol/go-sdk", Oldest: "v1.2.0",
		Tested: []string{"v1.2.0", "v1.6.1", "v1.8.0"}}, "wirecost/arms/mcp/server", mcpTags},
	{runtimes.Library{Protocol: "mcp", Name: mcpGo, Package: "github.com/mark3labs/mcp-go", Oldest: "v0.39.1",
		Tested: []string{"v1.5.0"}}, "wirecost/arms/mcp/mcpgo", mcpGoTags},
	{runtimes.Library{Protocol: "a2a", Package: "github.com/a2aproject/a2a-go/v2", Oldest: "v2.0.0"},
		"wirecost/arms/a2a/server", a2aTags},
}

func described() (all runtimes.Libraries) {
	for _, l := range libraries {
		all = append(all, l.Library)
	}
	return all
}

func mcpTags(dir string) ([]string, error) {
	return tagsFor(filepath.Join(dir, "mcp"), "the MCP Go SDK",
		feature{"streamable.go", "PropagateRequestCancellation", "mcp_handshake_only"},
		feature{"transport.go", "MaxLineLength", "mcp_no_line_limit"})
}

func mcpGoTags(dir string) ([]string, error) {
	return tagsFor(filepath.Join(dir, "server"), mcpGo,
		feature{"server.go", "WithCacheHints", "mcpgo_handshake_only"},
		feature{"sse.go", "WithSSEMaxRequestBodyBytes", "mcpgo_no_limits"})
}

// feature is a name that a file has only from some version on, and the build tag for the versions before.
type feature struct{ file, name, tagWithout string }

func tagsFor(dir, library string, features ...feature) (tags []string, _ error) {
	for _, feature := range features {
		source, err := os.ReadFile(filepath.Join(dir, feature.file))
		if err != nil {
			return nil, fmt.Errorf("not the source of %s: %w", library, err)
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
	if _, err := os.Stat(filepath.Join(dir, "a2asrv", "agentcard_enforcer.go")); err != nil {
		return []string{"a2a_no_enforcer"}, nil //nolint:nilerr // an earlier release lacks the file
	}
	return nil, nil
}
