package server_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wirecost"
	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server"
)

func TestSourceHoldsAllThatBenchNeeds(t *testing.T) {
	output, err := exec.Command("go", "list", "-e", "-deps",
		"-json=ImportPath,GoFiles,IgnoredGoFiles,EmbedFiles", "wirecost/cmd/bench").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg struct {
			ImportPath                          string
			GoFiles, IgnoredGoFiles, EmbedFiles []string
		}
		if err := decoder.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		dir, ours := strings.CutPrefix(pkg.ImportPath, "wirecost/")
		if !ours {
			continue
		}
		for _, file := range slices.Concat(pkg.GoFiles, pkg.IgnoredGoFiles, pkg.EmbedFiles) {
			checked++
			_, err := fs.Stat(wirecost.Source, path.Join(dir, file))
			if runtime := runtimelist.Find(strings.TrimPrefix(dir, "runtimes/")); err != nil && runtime != nil {
				_, err = fs.Stat(runtime.Source, file)
			}
			if err != nil {
				t.Errorf("add a pattern to source.go: %v", err)
			}
		}
	}
	if checked == 0 {
		t.Error("go list named no file of this module")
	}
}

// offline gives a test a build cache of its own and no network, and leaves Go its caches.
func offline(t *testing.T) {
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		t.Setenv(name, strings.TrimSpace(string(value)))
	}
	t.Setenv("GOPROXY", "off")
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	if err := exec.Command("go", "telemetry", "off").Run(); err != nil { // it would write there after the test
		t.Fatal(err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	offline(t)
	otherModule := t.TempDir()
	if err := os.WriteFile(filepath.Join(otherModule, "go.mod"), []byte("module other\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	refused := func(version, cause string) {
		t.Helper()
		_, err := server.Installer(func(string) {}).Arms(t.Context(), []plan.Arm{{Protocol: "mcp", SDK: version}})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("sdk %s: got %v, want %q", version, err, cause)
		}
	}
	refused("v1.99.0", "lists the versions")
	refused(t.TempDir(), "no go.mod")
	refused(otherModule, "not the source of the MCP Go SDK")

	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(filepath.Join(cache, "wirecost", "runtimes")); err != nil || len(left) > 0 {
		t.Errorf("failed builds left %v behind (%v)", left, err)
	}

	t.Setenv("PATH", t.TempDir())
	refused("v1.8.0", "need go 1.21 or later")
}
