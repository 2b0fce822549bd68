package node

import (
	"os"
	"strings"
	"testing"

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

func TestOnlyAWholeVersionWithTheRightAPIReachesNPM(t *testing.T) {
	for version, want := range map[string]string{
		"1.2.0": "@a2a-js/sdk@1.2.0", "v1.0.0-beta.0": "@a2a-js/sdk@1.0.0-beta.0",
		"0.3.14": "1.0.0 or later", "1.2": "not a whole version", "npm:other@1.0.0": "not a whole version",
	} {
		packages, err := release(t.Context(), runtimes.Job{Package: a2aSDK, Version: version})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && strings.Join(packages, " ") != want {
			t.Errorf("%s: got %q and %v, want %q", version, packages, err, want)
		}
	}
}

func TestTheLockFileNamesNoRegistry(t *testing.T) {
	lock, err := os.ReadFile("package-lock.json")
	if err != nil || strings.Contains(string(lock), `"resolved"`) {
		t.Errorf("package-lock.json says where packages come from, or cannot be read (%v)", err)
	}
}
