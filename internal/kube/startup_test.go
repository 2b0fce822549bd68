package kube

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"wirecost/internal/kube/pod"
)

// podOf reads a pod from the members of its metadata and of its status.
func podOf(t *testing.T, name, role, metadata, status string) podState {
	t.Helper()
	source := fmt.Sprintf(`{"metadata": {%s "name": %q, "labels": {"wirecost/role": %q}},
		"spec": {"nodeName": "node2"}, "status": {%s}}`, metadata, name, role, status)
	var p podState
	if err := json.Unmarshal([]byte(source), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func newStartup() (*startup, *strings.Builder) {
	log := &strings.Builder{}
	run := &RemoteRun{&Cluster{Log: log}, pod.Spec{Name: "run", Drivers: 1, Replicas: 1}}
	return &startup{RemoteRun: run, timers: timers{}}, log
}

func (t timers) advance(by time.Duration) {
	for name, began := range t {
		t[name] = began.Add(-by)
	}
}

func TestARefusalEndsTheRunOnlyIfItLasts(t *testing.T) {
	refusal := func(owner, message, at string) event {
		e := event{Message: message, LastTimestamp: at}
		e.InvolvedObject.Name = owner
		return e
	}
	account, quota := refusal("run-arm0-5d", "no account", "1"), refusal("run-arm0-5d", "over quota", "2")
	server := []podState{podOf(t, "run-arm0-5d-x", "server", "", "")}
	s, log := newStartup()
	for i, step := range []struct {
		later  time.Duration
		events []event
		pods   []podState
		want   string
	}{
		{0, []event{refusal("run-two-arm0-5d", "another run's", "1")}, nil, "false <nil>"},
		{0, []event{account}, nil, "true <nil>"},
		{retryTime / 2, []event{account}, nil, "true <nil>"},
		{retryTime, []event{quota, account}, nil, "true the cluster refuses the run's pods: over quota"},
		// The server's pod exists, so its events are history, and the drivers get a wait of their own.
		{0, []event{account, quota}, server, "false <nil>"},
		{0, []event{quota, refusal("run-driver", "webhook", "1")}, server, "true <nil>"},
	} {
		s.timers.advance(step.later)
		if got := fmt.Sprint(s.judgeRefusals(step.events, step.pods)); !strings.HasPrefix(got, step.want) {
			t.Errorf("step %d: got %q, want %q", i, got, step.want)
		}
	}
	const waiting = "waiting up to 30s, since the cluster refuses the run's pods: "
	if log.String() != waiting+"no account\n"+waiting+"webhook\n" {
		t.Errorf("the user read:\n%s", log)
	}
}

func TestOnlyAPullThatMaySucceedIsWaitedFor(t *testing.T) {
	s, _ := newStartup()
	for i, step := range []struct {
		later        time.Duration
		pod, message string
		ends         bool
	}{
		{0, "a", "not found", true},
		{0, "b", "pull QPS exceeded", false},
		{0, "b", "Back-off pulling image", false},
		{retryTime, "b", "pull QPS exceeded", true},
	} {
		s.timers.advance(step.later)
		status := fmt.Sprintf(`"containerStatuses": [{"name": "server",
			"state": {"waiting": {"reason": "ErrImagePull", "message": %q}}}]`, step.message)
		if _, err := s.countUp([]podState{podOf(t, step.pod, "server", "", status)}); (err != nil) != step.ends {
			t.Errorf("step %d: got %v", i, err)
		}
	}
}
