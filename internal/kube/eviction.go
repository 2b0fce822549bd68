package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"wirecost/internal/drive/clock"
)

var errEvicted = errors.New("was evicted")

// eviction returns why the cluster takes the pod off its node, or nil. The kubelet gives its reason in the pod's own
// status. A drain, a preemption and a taint give theirs in the condition DisruptionTarget.
func (p podState) eviction() error {
	reason, message := "", ""
	if c := p.condition("DisruptionTarget"); c.Status == "True" && (p.deleting() || p.Status.Phase == "Failed") {
		reason, message = c.Reason, c.Message
	}
	if p.Status.Reason == "Evicted" {
		reason, message = cmp.Or(reason, p.Status.Reason), p.Status.Message
	}
	if reason == "" {
		return nil
	}
	return fmt.Errorf("%w from %s (%s: %s)", errEvicted, cmp.Or(p.Spec.NodeName, "its node"), reason,
		strings.TrimRight(message, ". "))
}

// evictionLog remembers why pods were evicted. A drained or preempted pod can be gone within a second, and its reason
// with it, so polling is not enough.
type evictionLog struct{ byPod sync.Map }

func (l *evictionLog) note(p podState) {
	if err := p.eviction(); err != nil {
		l.byPod.Store(p.Metadata.Name, err)
	}
}

// of returns why a pod was evicted, or nil.
func (l *evictionLog) of(name string) error {
	stored, _ := l.byPod.Load(name)
	err, _ := stored.(error)
	return err
}

// watch notes every change to a run's pods until ctx ends. The permission to watch is not required for a run.
func (l *evictionLog) watch(ctx context.Context, r *RemoteRun) {
	for {
		changes, output := io.Pipe()
		go func() {
			output.CloseWithError(r.stream(ctx, nil, output, "get", "pods", selecting(r.Name()), "--watch",
				"--output=json"))
		}()
		var err error
		for decoder := json.NewDecoder(changes); err == nil; {
			var p podState
			if err = decoder.Decode(&p); err == nil {
				l.note(p)
			}
		}
		changes.Close()
		if strings.Contains(err.Error(), "Forbidden") || clock.Pause(ctx, statusLag) != nil {
			return
		}
	}
}
