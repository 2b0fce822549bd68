package node

import (
	"os"
	"strings"
	"testing"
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

func TestTheLockFileNamesNoRegistry(t *testing.T) {
	lock, err := os.ReadFile("package-lock.json")
	if err != nil || strings.Contains(string(lock), `"resolved"`) {
		t.Errorf("package-lock.json says where packages come from, or cannot be read (%v)", err)
	}
}
