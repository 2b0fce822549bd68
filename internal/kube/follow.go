package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wirecost/internal/drive/clock"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/progress"
	"wirecost/internal/report/page"
	"wirecost/internal/store"
)

const (
	// outageTime is how long the cluster may be out of reach before bench stops following a run.
	outageTime = 30 * time.Second
	// statusLag lets a new pod appear and find its node.
	statusLag = 5 * time.Second
)

// Outcome is the result of following a run.
type Outcome struct {
	// Folder is nil if nothing was measured.
	Folder *store.Run
	// Stopped says why the run ended early, or why it was left.
	Stopped error
	// Collected says that the cluster holds no result that the folder lacks.
	Collected bool
}

type follower struct {
	*RemoteRun
	Collector
	// plan is the run's, with its secrets if they are known.
	plan *plan.Plan
	// strict makes a server that dies the end of the run, as on one machine.
	strict bool

	// leader names the first driver's pod, and lost is set once its journal can no longer be read.
	leader   string
	lost     bool
	seen     map[string]podState
	reported map[string]bool
	waits    timers
	evicted  evictionLog
}

// Follow waits for the end of a run that was just deployed from this plan, and stores each finished block in dir.
func (r *RemoteRun) Follow(ctx context.Context, p *plan.Plan, dir string) Outcome {
	return (&follower{RemoteRun: r, Collector: Collector{Dir: dir}, plan: p, strict: true}).follow(ctx)
}

// Fetch stores what a run has measured, and follows it to its end. An empty dir is the default one.
func (r *RemoteRun) Fetch(ctx context.Context, dir string) Outcome {
	dir = cmp.Or(dir, store.DefaultDir(r.spec.Plan.Name, time.Now()))
	return (&follower{RemoteRun: r, Collector: Collector{Dir: dir}, plan: &r.spec.Plan}).follow(ctx)
}

func (f *follower) follow(ctx context.Context) Outcome {
	meter := progress.New(f.Log)
	defer meter.Close()
	f.seen, f.reported, f.waits, f.progress = map[string]podState{}, map[string]bool{}, timers{}, meter.Show

	stopped := f.watch(ctx)
	collected := f.End != nil || f.lost
	if !collected && f.err == nil && f.leader != "" {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), outageTime)
		defer cancel()
		collected = f.copyJournal(last, f.leader, false) == nil || f.leaderLost(ctx)
	}
	if f.End != nil && f.End.Err() == nil {
		stopped = nil
	} else if f.End != nil {
		stopped = cmp.Or(stopped, f.End.Err())
	}
	saveErr := cmp.Or(f.err, f.saveNotes())
	return Outcome{Folder: f.Folder, Stopped: cmp.Or(saveErr, stopped), Collected: collected && saveErr == nil}
}

// watch looks at the pods while the journal is copied, until either says that the run is over.
func (f *follower) watch(ctx context.Context) error {
	copying, stopCopying := context.WithCancel(ctx)
	var copied chan error
	defer func() {
		if stopCopying(); copied != nil {
			<-copied
		}
	}()
	go f.evicted.watch(copying, f.RemoteRun)
	for answered := time.Now(); ; {
		pods, err := f.pods(ctx)
		if err == nil {
			if answered, err = time.Now(), cmp.Or(f.inspect(pods), f.awaitLeader(ctx, pods)); err != nil {
				return err
			}
		} else if time.Since(answered) > outageTime {
			return fmt.Errorf("the cluster no longer answers: %w", err)
		}
		if copied == nil && f.leader != "" {
			copied = make(chan error, 1)
			go func(leader string, done chan<- error) { done <- f.copyToEnd(copying, leader) }(f.leader, copied)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-copied:
			copied = nil
			return cmp.Or(f.findCause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}

// awaitLeader returns an error if the first driver's pod has never been seen and is not to be expected any more.
func (f *follower) awaitLeader(ctx context.Context, pods []podState) error {
	if f.leader != "" || slices.ContainsFunc(pods, podState.leads) {
		return nil
	}
	refused, err := (&startup{RemoteRun: f.RemoteRun, timers: f.waits}).refusal(ctx, pods)
	if !refused && f.waits.after(statusLag, "leader") {
		f.lost, err = true, errors.New(pod.Deleted)
	}
	return err
}

// findCause looks at the pods once the journal has ended, since their status may explain the driver's own error. A
// kubelet reports an eviction only after the pod has stopped, so after the loss of a driver it looks for a while.
func (f *follower) findCause(ctx context.Context) error {
	for {
		pods, err := f.pods(ctx)
		if err == nil {
			if cause := f.inspect(pods); cause != nil {
				return cause
			}
		}
		driverLost := f.End != nil && f.End.DriverLost()
		if !driverLost || f.waits.after(statusLag, "cause") || clock.Pause(ctx, pollInterval/2) != nil {
			return nil //nolint:nilerr // without a cause, the driver's own error stands
		}
	}
}

// leaderLost reports whether the journal went with its pod, so that nothing is left to collect. What evicts a server
// often evicts the driver too, and the pod's status says so only some time after it has stopped.
func (f *follower) leaderLost(ctx context.Context) bool {
	for !f.lost && !f.waits.after(outageTime, "loss") && clock.Pause(ctx, pollInterval/2) == nil {
		pods, err := f.pods(ctx)
		if err != nil {
			break
		}
		_ = f.inspect(pods) // the run's end already has a cause
	}
	return f.lost
}

func (f *follower) copyJournal(ctx context.Context, leader string, follow bool) error {
	return f.stream(ctx, nil, &f.Collector, "exec", leader, "--container="+manifest.DriverRole, "--",
		pod.Program, "kube", "tail", fmt.Sprint("--offset=", f.rewind()), fmt.Sprint("--follow=", follow))
}

// copyToEnd copies the whole journal. When the stream breaks, it resumes where it stopped.
func (f *follower) copyToEnd(ctx context.Context, leader string) error {
	const tries = 8
	for failures := 1; ; failures++ {
		began, before := time.Now(), f.offset
		err := f.copyJournal(ctx, leader, true)
		if f.End != nil || f.err != nil {
			return f.err
		}
		if f.offset > before || time.Since(began) > outageTime {
			failures = 0
		}
		if failures == tries {
			return fmt.Errorf("cannot read the driver's results: %w", cmp.Or(err, errors.New("they end early")))
		}
		if err := clock.Pause(ctx, time.Duration(failures)*pollInterval); err != nil {
			return err
		}
	}
}

// inspect notes what has happened to the pods, and returns what ends the run.
func (f *follower) inspect(pods []podState) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range pods {
		f.seen[p.Metadata.Name] = p
		f.evicted.note(p)
	}
	pods = slices.DeleteFunc(slices.Clone(pods), podState.deleting)
	var fatal error
	for name, p := range f.seen {
		if !slices.ContainsFunc(pods, func(now podState) bool { return now.Metadata.Name == name }) {
			fatal = cmp.Or(fatal, f.gone(p))
		}
	}
	for _, p := range pods {
		// A fetch has only the redacted plan. A gateway, and each round's image, start long after the deployment.
		fault := scrub(f.plan, cmp.Or(p.fault(f.strict), p.deaf(f.waits, f.plan.Timeout)))
		isServer := p.role() == manifest.ServerRole
		switch {
		case p.leads() && p.main().State.Running != nil:
			f.leader = p.Metadata.Name
		case p.leads() && p.Status.Phase == "Succeeded":
			f.lost, fatal = true, fmt.Errorf("the run was rendered without --keep, "+
				"so its report is only in kubectl logs %s", p.Metadata.Name)
		case fault != nil && (p.leads() || f.strict && isServer || !isServer && p.eviction() != nil):
			f.lost, fatal = f.lost || p.leads(), fmt.Errorf("%s %w", f.describe(p), fault)
		case fault != nil && (isServer || p.main().State.Terminated == nil || errors.Is(fault, errOutOfMemory)):
			f.warn(p, fault.Error()) // the leader reports any other way in which a driver ends
		case p.unschedulable() != nil && f.waits.after(statusLag, "node for "+p.Metadata.Name):
			f.warn(p, p.unschedulable().Error())
		}
	}
	return fatal
}

// gone deals with a pod that was deleted or is being deleted, and returns an error if that ends the run.
func (f *follower) gone(p podState) error {
	eviction := f.evicted.of(p.Metadata.Name)
	f.lost = f.lost || p.leads()
	switch {
	case p.retired():
	case p.role() == manifest.ServerRole:
		f.warn(p, cmp.Or(eviction, errors.New("was deleted")).Error()+
			" during the run; the operations that it missed are counted as failures")
	case eviction != nil:
		return fmt.Errorf("%s %w", f.describe(p), eviction)
	case p.leads():
		return errors.New(pod.Deleted)
	}
	return nil
}

// warn prints and keeps a warning, at most one for each pod.
func (f *follower) warn(p podState, what string) {
	if !f.reported[p.Metadata.Name] {
		f.reported[p.Metadata.Name] = true
		f.warnings = append(f.warnings, f.describe(p)+" "+what)
		fmt.Fprintln(f.Log, "warning:", page.Printable(f.describe(p)+" "+what))
	}
}
