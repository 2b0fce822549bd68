package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
)

const pollInterval = time.Second

// RemoteRun is a run that is deployed on a cluster.
type RemoteRun struct {
	*Cluster
	spec pod.Spec
}

// Name is what fetch and clean know the run by.
func (r *RemoteRun) Name() string { return r.spec.Name }

// Deploy starts a run and returns once its drivers are up. A pod may wait for a node as long as patience. If Deploy
// fails, it leaves nothing behind.
func (c *Cluster) Deploy(
	ctx context.Context, protocols arms.Set, p *plan.Plan, options manifest.Options, patience time.Duration,
) (*RemoteRun, error) {
	options.Name += "-" + strings.ToLower(rand.Text()[:6])
	options.Token, options.Keep = rand.Text(), true
	// A bad plan is refused whether or not there is a cluster.
	_, err := manifest.Build(protocols, p, options)
	if err != nil {
		return nil, err
	}
	if options.ClusterVersion, err = c.version(ctx); err != nil {
		return nil, err
	}
	if err := c.checkPermissions(ctx); err != nil {
		return nil, err
	}
	set, err := manifest.Build(protocols, p, options)
	if err != nil {
		return nil, err
	}

	r := &RemoteRun{c, options.Spec}
	r.spec.Plan = p.Redacted()
	nodes := ""
	if arch := options.NodeArch(); arch != "" {
		nodes = ", on " + arch + " nodes"
	}
	fmt.Fprintf(c.Log, "deploying %s on Kubernetes %s%s\n", r.Name(), options.ClusterVersion, nodes)
	if err := r.start(ctx, set, patience); err != nil {
		return nil, errors.Join(scrub(p, err), c.Clean(context.WithoutCancel(ctx), r.Name()))
	}
	return r, nil
}

func (r *RemoteRun) start(ctx context.Context, set manifest.Set, patience time.Duration) error {
	pods, starting := 0, &startup{r, patience, timers{}}
	for _, stage := range set.Stages {
		pods += stage.Pods
		if err := r.create(ctx, stage); err != nil {
			return err
		}
		if err := starting.await(ctx, pods); err != nil {
			return err
		}
	}
	return r.sendEarlierBlocks(ctx)
}

// scrub keeps the plan's secrets out of what a pod has printed.
func scrub(p *plan.Plan, err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, arm := range p.Arms {
		text = arm.Scrubber().Replace(text)
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}

func (r *RemoteRun) create(ctx context.Context, stage manifest.Stage) error {
	if len(stage.Objects) == 0 {
		return nil
	}
	objects, err := manifest.YAML(stage)
	if err != nil {
		return err
	}
	// Unlike apply, create cannot change an object that is someone else's.
	if _, err := r.kubectl(ctx, objects, "create", "--filename=-"); err != nil {
		return fmt.Errorf("cannot create the run's objects: %w", err)
	}
	return nil
}

func (r *RemoteRun) pods(ctx context.Context) ([]podState, error) {
	return list[podState](ctx, r.Cluster, "pods", selecting(r.Name()))
}

// describe names a pod as the user knows it.
func (r *RemoteRun) describe(p podState) string {
	for _, slot := range r.spec.Slots(&r.spec.Plan) {
		switch arm := slot.Arm; {
		case p.Metadata.Labels[manifest.ServiceLabel] != slot.Name:
		case arm.For != "":
			return fmt.Sprintf("arm %s: its upstream %s: the pod %s", arm.For, arm.Name, p.Metadata.Name)
		default:
			return fmt.Sprintf("arm %s: the pod %s", arm.Name, p.Metadata.Name)
		}
	}
	return "the driver's pod " + p.Metadata.Name
}
