package kube

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	Spec     struct {
		NodeName     string
		NodeSelector map[string]string
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               []podCondition
		ContainerStatuses, InitContainerStatuses []containerStatus
	}
}

type podCondition struct{ Type, Status, Reason, Message string }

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
	return p.role() == manifest.DriverRole && p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"] == "0"
}

func (p podState) deleting() bool { return p.Metadata.DeletionTimestamp != "" }

// main is the run's own container, among any that the cluster has added.
func (p podState) main() containerStatus { return p.container(p.role()) }

func (p podState) container(name string) containerStatus {
	for _, status := range slices.Concat(p.Status.ContainerStatuses, p.Status.InitContainerStatuses) {
		if status.Name == name {
			return status
		}
	}
	return containerStatus{}
}

// retired reports whether the pod's watcher has ended its image, after a round. The watcher's own end may show later.
func (p podState) retired() bool {
	ended, watcher := p.main().State.Terminated, p.container(manifest.Watcher)
	return ended != nil && ended.ExitCode == pod.RetiredCode && ended.Reason != "OOMKilled" && watcher.Name != "" &&
		cmp.Or(watcher.State.Terminated, &stateDetail{}).ExitCode == 0 && p.eviction() == nil
}

// deaf returns an error once an image has run for some time without listening.
func (p podState) deaf(since timers, timeout time.Duration) error {
	if main := p.main(); main.Ready || main.State.Running == nil || p.role() != manifest.ServerRole ||
		!since.after(max(timeout, 30*time.Second), "port of "+p.Metadata.Name) {
		return nil
	}
	return fmt.Errorf("runs, but does not listen; "+
		"an image must take port %d, which {{port}} stands for, on all its addresses", pod.ServerPort)
}

// condition returns the zero value if the pod has no condition of that type.
func (p podState) condition(kind string) podCondition {
	for _, c := range p.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return podCondition{}
}

// unschedulable returns why no node takes the pod, or nil.
func (p podState) unschedulable() error {
	scheduled := p.condition("PodScheduled")
	if scheduled.Reason != "Unschedulable" {
		return nil
	}
	remedy := "Ask for less with --cpu, --memory, --driver-cpu or --driver-memory; " +
		"on a single node, use --placement together; --patience waits for an autoscaler"
	if arch := p.Spec.NodeSelector[manifest.ArchLabel]; arch != "" && strings.Contains(scheduled.Message, "selector") {
		remedy = "The run takes only " + arch + " nodes; for others, see --arch here and in bench kube image. " + remedy
	}
	return fmt.Errorf("cannot be scheduled: %s\n%s", scheduled.Message, remedy)
}

// wrongArch matches what a node says when it pulls an image for another architecture.
var wrongArch = regexp.MustCompile(`no match for platform|no matching manifest|for architecture`)

func (p podState) archFault() error {
	return fmt.Errorf("has an image for another architecture than that of %s; give --arch the image's, "+
		"or make the image with bench kube image --arch", cmp.Or(p.Spec.NodeName, "its node"))
}

// fault returns what has gone wrong in the pod, with the remedy, or nil. A
// program's last output is quoted only for a caller that can take the secrets out of it.
func (p podState) fault(quoteOutput bool) error {
	// When the cluster ends a pod, the container's exit code says nothing of the cause.
	if err := p.eviction(); err != nil || p.retired() {
		return err
	}
	failed := p.Status.Phase == "Failed" && !p.deleting()
	if failed && p.Status.Reason != "" {
		return fmt.Errorf("has failed (%s: %s)", p.Status.Reason, strings.TrimRight(p.Status.Message, ". "))
	}
	main := p.main()
	if ended := cmp.Or(main.State.Terminated, main.LastState.Terminated); ended != nil && !p.deleting() {
		switch {
		case ended.Reason == "OOMKilled" || strings.Contains(ended.Message, pod.OutOfMemory):
			return fmt.Errorf("%w; raise %s", errOutOfMemory, memoryFlag[p.role()])
		case strings.Contains(ended.Message, "exec format error"):
			return p.archFault()
		case p.role() == manifest.ServerRole && !quoteOutput:
			logs := p.Metadata.Name
			if main.State.Terminated == nil { // it has been restarted
				logs = "--previous " + logs
			}
			return fmt.Errorf("ended with exit code %d; see kubectl logs %s", ended.ExitCode, logs)
		case ended.ExitCode != 0 || p.role() == manifest.ServerRole:
			return fmt.Errorf("ended with exit code %d: %s", ended.ExitCode,
				cmp.Or(strings.TrimSpace(ended.Message), ended.Reason))
		}
	}
	for _, own := range []containerStatus{main, p.container(manifest.Watcher), p.container(manifest.Awaiter)} {
		waiting := cmp.Or(own.State.Waiting, &stateDetail{})
		if wrongArch.MatchString(waiting.Message) {
			return p.archFault()
		}
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return fmt.Errorf("cannot pull the image %s: %s\nPush it, load it on every node, or give --pull-secret",
				own.Image, waiting.Message)
		case "CreateContainerConfigError", "CreateContainerError":
			return errors.New("cannot start: " + waiting.Message)
		}
	}
	if failed {
		return errors.New("has failed; kubectl describe pod may say why")
	}
	return nil
}

// timers holds the time at which each named condition was first seen.
type timers map[string]time.Time

// running reports whether after has been called with this name.
func (t timers) running(name string) bool { return !t[name].IsZero() }

// after reports whether the limit has passed since the first call with this name.
func (t timers) after(limit time.Duration, name string) bool {
	if !t.running(name) {
		t[name] = time.Now()
	}
	return time.Since(t[name]) >= limit
}
