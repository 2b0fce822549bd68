package node

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wirecost/arms"
	"wirecost/runtimes"
)

func TestEachServerVersionGetsTheNewestAdapterThatAcceptsIt(t *testing.T) {
	var adapters []manifest
	for version, needs := range map[string]string{"2.0.0": "^2.0.0", "2.1.0": "^2.1.0", "2.1.10": "^2.4.0"} {
		adapters = append(adapters, manifest{Version: version, PeerDependencies: map[string]string{mcpServer: needs}})
	}
	for server, want := range map[string]string{"2.0.0": "2.0.0", "2.3.1": "2.1.0", "2.10.0": "2.1.10", "3.0.0": ""} {
		if got := newestAccepting(adapters, server); got != want {
			t.Errorf("server %s gets the adapter %q, want %q", server, got, want)
		}
	}
}

func TestAnOldReleaseGetsTheZodThatItTakes(t *testing.T) {
	for version, want := range map[string]string{"1.22.0": "zod@3.25.76 ", "1.23.0": ""} {
		packages, err := release(t.Context(), runtimes.Job{Package: mcpV1, Version: version})
		if got := strings.Join(packages, " "); err != nil || got != want+mcpV1+"@"+version {
			t.Errorf("%s: got %q, %v", version, got, err)
		}
	}
}

func TestACheckoutOfTheNewerLineIsNotTakenForTheOlderByItsName(t *testing.T) {
	for version, want := range map[string]bool{"1.29.0": true, "2.0.0-alpha.0": false} {
		dir, text := t.TempDir(), `{"name":"`+mcpV1+`","version":"`+version+`"}`
		err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(text), 0o600)
		if got := onV1(arms.Config{SDK: dir}); err != nil || got != want {
			t.Errorf("%s: got %v, %v", version, got, err)
		}
	}
}

func TestTheLockFileNamesNoRegistry(t *testing.T) {
	lock, err := os.ReadFile("package-lock.json")
	if err != nil || strings.Contains(string(lock), `"resolved"`) {
		t.Errorf("package-lock.json says where packages come from, or cannot be read (%v)", err)
	}
}
