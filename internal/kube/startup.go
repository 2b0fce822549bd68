package kube

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"wirecost/internal/drive/clock"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/report/page"
)

const (
	// startTime bounds a start that shows no fault, such as a slow pull.
	startTime = 10 * time.Minute
	// retryTime is the least time that the cluster gets to overcome a fault by its own retries.
	retryTime = 30 * time.Second
)

// passingFault matches what a kubelet says when it cannot start a container now but may at its next try: the registry
// is slow or limits its rate, or the kubelet has not yet received a Secret.
var passingFault = regexp.MustCompile(
	`QPS exceeded|toomanyrequests|Too Many Requests|Service Unavailable|Bad Gateway|[Tt]imeout|timed out|` +
		`connection reset|unexpected EOF`)

// startup follows a run's pods until they are up.
type startup struct {
	*RemoteRun
	// patience is how long a pod may wait for a node.
	patience time.Duration
	timers   timers
}

// await waits until count pods are up, or until a fault shows that they will not be.
func (s *startup) await(ctx context.Context, count int) error {
	limit := max(startTime, s.patience)
	for began, answered := time.Now(), time.Now(); ; {
		up := 0
		pods, err := s.pods(ctx)
		if err == nil {
			answered = time.Now()
			if up, err = s.countUp(pods); err == nil && len(pods) < count {
				_, err = s.refusal(ctx, pods)
			}
		} else if time.Since(answered) < outageTime {
			err = nil
		}
		if err != nil || up >= count {
			return err
		}
		if time.Since(began) > limit {
			return fmt.Errorf("only %d of %d pods were ready after %v; kubectl get events may say why", up, count,
				limit)
		}
		if err := clock.Pause(ctx, pollInterval/2); err != nil {
			return err
		}
	}
}

// countUp counts the pods that are up. Its error is a fault that ends the run.
func (s *startup) countUp(pods []podState) (up int, _ error) {
	for _, p := range pods {
		main, name, fault := p.main(), p.Metadata.Name, p.fault(true)
		started := main.State.Running != nil || main.State.Terminated != nil && !p.leads()
		switch waiting := main.State.Waiting; {
		case p.role() == manifest.DriverRole && started:
			up++ // from here on, the leader reports a driver's faults
			continue
		case main.Ready || p.container(manifest.Awaiter).State.Running != nil:
			up++
		case p.unschedulable() != nil && s.timers.after(s.patience, "node for "+name):
			fault = p.unschedulable()
		case main.State.Running != nil:
			fault = cmp.Or(fault, p.deaf(s.timers, s.spec.Plan.Timeout))
		case fault != nil && waiting != nil:
			// Between two tries, the kubelet's message may no longer name the cause.
			passing := passingFault.MatchString(waiting.Message) || s.timers.running(name)
			if passing && s.retrying(name, s.describe(p)+" cannot start yet: "+waiting.Message) {
				fault = nil
			}
		}
		if fault != nil {
			return up, fmt.Errorf("%s %w", s.describe(p), fault)
		}
	}
	return up, nil
}

// retrying reports whether the cluster still has time to overcome the named fault. The first call tells the user.
func (s *startup) retrying(name, what string) bool {
	limit := max(retryTime, s.patience)
	if !s.timers.running(name) {
		fmt.Fprintf(s.Log, "waiting up to %v, since %s\n", limit, page.Printable(what))
	}
	return !s.timers.after(limit, name)
}

// event is what is read of a FailedCreate event. Its object is a ReplicaSet or a Job.
type event struct {
	InvolvedObject         struct{ Name string }
	Message, LastTimestamp string
}

// refusal reports whether the cluster refuses to create some of the run's pods, and returns an error once that has
// lasted too long. Many refusals pass: a new namespace has no service account yet, a quota still counts the pods of
// the last run, or an admission webhook is restarting.
func (s *startup) refusal(ctx context.Context, pods []podState) (refused bool, _ error) {
	// Only events tell of a refusal, and the permission to read them is not required.
	events, _ := list[event](ctx, s.Cluster, "events", "--field-selector=reason=FailedCreate")
	return s.judgeRefusals(events, pods)
}

func (s *startup) judgeRefusals(events []event, pods []podState) (refused bool, _ error) {
	// An event outlives its cause, so it counts only while its object lacks pods.
	events = slices.DeleteFunc(events, func(e event) bool {
		owner, missing := e.InvolvedObject.Name, s.spec.Replicas
		if owner == s.spec.Job() {
			missing = s.spec.Drivers
		}
		for _, p := range pods {
			if strings.HasPrefix(p.Metadata.Name, owner+"-") {
				missing--
			}
		}
		return missing <= 0 || owner != s.spec.Job() && !strings.HasPrefix(owner, s.Name()+"-arm")
	})
	if len(events) == 0 {
		return false, nil
	}
	latest := slices.MaxFunc(events, func(a, b event) int { return cmp.Compare(a.LastTimestamp, b.LastTimestamp) })
	what := "the cluster refuses the run's pods: " + latest.Message
	// Each pod that does get created starts the wait anew.
	if s.retrying(fmt.Sprint("creation after ", len(pods)), what) {
		return true, nil
	}
	return true, fmt.Errorf("%s\nIf that will pass, --patience waits longer", what)
}
