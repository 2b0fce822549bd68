package kube

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestFaultsAreNamed(t *testing.T) {
	const killed = `"state": {"terminated": {"reason": "Error", "exitCode": 137}}`
	for _, test := range []struct{ role, status, want string }{
		{"server", `"state": {"running": {}}`, "<nil>"},
		{"server", `"state": {"waiting": {"reason": "ContainerCreating"}}`, "<nil>"},
		{"driver", `"state": {"terminated": {"reason": "Completed", "exitCode": 0}}`, "<nil>"},
		{"server", `"image": "mine:1", "state": {"waiting": {"reason": "ImagePullBackOff"}}`,
			"cannot pull the image mine:1"},
		{"server", `"state": {"running": {}}, "lastState": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}`,
			"raise --memory"},
		{"server", `"state": {"terminated": {"reason": "Error", "exitCode": 1, "message": "bench: out of memory"}}`,
			"raise --memory"},
		{"driver", `"state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}`, "raise --driver-memory"},
		{"server", `"state": {"terminated": {"exitCode": 255, "message": "exec /bench: exec format error"}}`, "--arch"},
		{"server", `"state": {"terminated": {"reason": "Completed", "exitCode": 0}}`, "ended with exit code 0"},
		// An image that its watcher has ended is no fault, and one that something else has killed is.
		{"server", killed + `}, {"name": "watcher", "state": {"running": {}}`, "<nil>"},
		{"server", killed + `}, {"name": "watcher", "state": {"terminated": {"exitCode": 0}}`, "<nil>"},
		{"server", killed + `}, {"name": "watcher", "state": {"terminated": {"exitCode": 1}}`, "exit code 137"},
		{"server", killed, "exit code 137"},
	} {
		// The first container stands for one that a service mesh has added.
		source := fmt.Sprintf(`{"metadata": {"labels": {"wirecost/role": %q}},
			"status": {"containerStatuses": [{"name": "proxy"}, {"name": %[1]q, %s}]}}`,
			test.role, test.status)
		var p podState
		if err := json.Unmarshal([]byte(source), &p); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.fault(true)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.status, got, test.want)
		}
	}
}
