package kube

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheReasonOfAnEvictionReachesTheUser(t *testing.T) {
	const (
		leads    = `"annotations": {"batch.kubernetes.io/job-completion-index": "0"},`
		deleting = `"deletionTimestamp": "now",`
		killed   = `"containerStatuses": [{"name": "ROLE", "state": {"terminated": {"exitCode": 137}}}]`
		pressure = `"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory. ", ` + killed
		shutdown = `"phase": "Failed", "reason": "Terminated", "message": "Node shutdown.", ` + killed
		preempt  = `"conditions": [{"type": "DisruptionTarget", "status": "True",
			"reason": "PreemptionByScheduler", "message": "for a higher priority"}]`
		low    = "was evicted from node2 (Evicted: The node was low on memory)"
		higher = "was evicted from node2 (PreemptionByScheduler: for a higher priority)"
	)
	for name, test := range map[string]struct {
		role, metadata, status string
		// vanishes says that only the watch sees the status, and the next poll finds no pod.
		vanishes, fetch bool
		fatal, warning  string
	}{
		"a server under pressure":   {role: "server", status: pressure, fatal: low},
		"the same under fetch":      {role: "server", status: pressure, fetch: true, warning: low},
		"the leader under pressure": {role: "driver", metadata: leads, status: pressure, fatal: low},
		"another driver":            {role: "driver", status: pressure, fatal: low},
		"a node that shuts down":    {role: "server", status: shutdown, fatal: "(Terminated: Node shutdown)"},
		"a preempted server":        {role: "server", metadata: deleting, status: preempt, warning: higher},
		"a leader gone between polls": {role: "driver", metadata: leads + deleting, status: preempt, vanishes: true,
			fatal: higher},
		"a preemption called off": {role: "server", status: preempt},
		"a deleted leader":        {role: "driver", metadata: leads + deleting, fatal: "pod was deleted"},
	} {
		s, log := newStartup()
		f := &follower{RemoteRun: s.RemoteRun, plan: &s.spec.Plan, strict: !test.fetch,
			seen: map[string]podState{}, reported: map[string]bool{}}
		healthy := podOf(t, "p", test.role, strings.TrimSuffix(test.metadata, deleting), "")
		if err := f.inspect([]podState{healthy}); err != nil {
			t.Fatal(name, err)
		}
		pods := []podState{podOf(t, "p", test.role, test.metadata, strings.ReplaceAll(test.status, "ROLE", test.role))}
		if test.vanishes {
			f.evicted.note(pods[0])
			pods = nil
		}
		err := f.inspect(pods)
		if (err != nil) != (test.fatal != "") || !strings.Contains(fmt.Sprint(err), test.fatal) {
			t.Errorf("%s: ends with %v, want %q", name, err, test.fatal)
		}
		if (log.Len() > 0) != (test.warning != "") || !strings.Contains(strings.Join(f.warnings, ""), test.warning) {
			t.Errorf("%s: warns of %q, want %q", name, f.warnings, test.warning)
		}
	}
}
