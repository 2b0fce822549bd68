package python

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"wirecost/arms"
)

func TestOnlyAnOutgrownReleaseGetsOlderDependencies(t *testing.T) {
	const file = "env/lib/python3.11/site-packages/mcp/server/fastmcp/utilities/func_metadata.py"
	for text, want := range map[string][]string{"import eval_type_backport": {"pydantic<2.14"}, "import json": nil} {
		if got := olderDependencies(fstest.MapFS{file: {Data: []byte(text)}}); !slices.Equal(got, want) {
			t.Errorf("%q needs %q, want %q", text, got, want)
		}
	}
}

func TestTheLineIsKnownByAVersionOrACheckoutsFiles(t *testing.T) {
	checkout := func(file, text string) string {
		dir := t.TempDir()
		path := filepath.Join(dir, filepath.FromSlash(file))
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		return dir
	}
	for _, c := range []struct {
		library, sdk string
		v1           bool
	}{
		{"", "", false}, {"", "latest", false}, {"", "2.0.0rc1", false}, {"", "1.28.1", true},
		{"", checkout("src/mcp/server/fastmcp/server.py", ""), true},
		{"", checkout("src/mcp/server/mcpserver/server.py", ""), false},
		{fastMCP, "", false}, {fastMCP, "4.0.0", false}, {fastMCP, "3.4.18", true},
		{fastMCP, checkout("src/fastmcp/settings.py", ""), true},
		{fastMCP, checkout("fastmcp_slim/pyproject.toml", `"mcp<2"`), true},
		{fastMCP, checkout("fastmcp_slim/pyproject.toml", `"mcp-types>=2"`), false},
	} {
		if got := onV1(arms.Config{Library: c.library, SDK: c.sdk}); got != c.v1 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
