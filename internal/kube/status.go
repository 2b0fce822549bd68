package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
)

var errOutOfMemory = errors.New("ran out of memory and was killed")

var memoryFlag = map[string]string{manifest.ServerRole: "--memory", manifest.DriverRole: "--driver-memory"}

type objectMeta struct {
	Name                string
	Labels, Annotations map[string]string
	DeletionTimestamp   string
}

// podState is what is read of a pod.
type podState struct {
	Metadata objectMeta
	Spec     struct{ NodeName string }
	Status   struct {
		Phase, Reason, Message string
		Conditions             []struct{ Type, Status, Reason, Message string }
		ContainerStatuses      []containerStatus
	}
}

type containerStatus struct {
	Name, Image      string
	Ready            bool
	State, LastState struct {
		Waiting, Terminated *stateDetail
		Running             *struct{}
	}
}

type stateDetail struct {
	Reason, Message string
	ExitCode        int
}

func (p podState) role() string { return p.Metadata.Labels[manifest.RoleLabel] }

func (p podState) leads() bool {
	return p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"] == "0"
}

func (p podState) deleting() bool { return p.Metadata.DeletionTimestamp != "" }

// main is the run's own container, among any that the cluster has added.
func (p podState) main() containerStatus {
	for _, status := range p.Status.ContainerStatuses {
		if status.Name == p.role() {
			return status
		}
	}
	return containerStatus{}
}

// unschedulable returns why no node takes the pod, or nil.
func (p podState) unschedulable() error {
	for _, condition := range p.Status.Conditions {
		if condition.Type == "PodScheduled" && condition.Reason == "Unschedulable" {
			return fmt.Errorf("cannot be scheduled: %s\nAsk for less with --cpu, --memory, --driver-cpu or "+
				"--driver-memory; on a single node, use --placement together; "+
				"--patience waits for an autoscaler", condition.Message)
		}
	}
	return nil
}

// fault returns what has gone wrong in the pod, with the remedy, or nil. A
// program's last output is quoted only for a caller that can take the secrets out of it.
func (p podState) fault(quoteOutput bool) error {
	main := p.main()
	if ended := cmp.Or(main.State.Terminated, main.LastState.Terminated); ended != nil && !p.deleting() {
		switch {
		case ended.Reason == "OOMKilled" || strings.Contains(ended.Message, pod.OutOfMemory):
			return fmt.Errorf("%w; raise %s", errOutOfMemory, memoryFlag[p.role()])
		case strings.Contains(ended.Message, "exec format error"):
			return errors.New("has an image for another architecture than its node's; see bench kube image --arch")
		case p.role() == manifest.ServerRole && !quoteOutput:
			return fmt.Errorf("ended with exit code %d; see kubectl logs --previous %s", ended.ExitCode,
				p.Metadata.Name)
		case ended.ExitCode != 0 || p.role() == manifest.ServerRole:
			return fmt.Errorf("ended with exit code %d: %s", ended.ExitCode,
				cmp.Or(strings.TrimSpace(ended.Message), ended.Reason))
		}
	}
	if waiting := main.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return fmt.Errorf("cannot pull the image %s: %s\nPush it, load it on every node, or give --pull-secret",
				main.Image, waiting.Message)
		case "CreateContainerConfigError", "CreateContainerError":
			return errors.New("cannot start: " + waiting.Message)
		}
	}
	if p.Status.Phase == "Failed" && !p.deleting() {
		return fmt.Errorf("has failed: %s %s", p.Status.Reason, p.Status.Message)
	}
	return nil
}

// timers holds the time at which each named condition was first seen.
type timers map[string]time.Time

// after reports whether the limit has passed since the first call with this name.
func (t timers) after(limit time.Duration, name string) bool {
	if t[name].IsZero() {
		t[name] = time.Now()
	}
	return time.Since(t[name]) >= limit
}

// createFailure returns why the cluster will not create a run's pods: a quota, say, or
// an admission policy. Only events tell, and the right to read them is not required.
func (c *Cluster) createFailure(ctx context.Context, run string) error {
	type event struct {
		InvolvedObject struct{ Name string }
		Message        string
	}
	events, _ := list[event](ctx, c, "events", "--field-selector=reason=FailedCreate")
	for _, e := range events {
		if strings.HasPrefix(e.InvolvedObject.Name, run+"-") {
			return errors.New("the cluster refuses the run's pods: " + e.Message)
		}
	}
	return nil
}
