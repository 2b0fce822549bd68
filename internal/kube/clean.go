package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"wirecost/internal/drive/clock"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
)

// object is what is read of anything that a run creates.
type object struct {
	Metadata objectMeta
	Data     map[string]string
}

// Runs names the runs that have something in the namespace. Given a name, it looks for that one alone.
func (c *Cluster) Runs(ctx context.Context, name string) ([]string, error) {
	if name != "" {
		if err := manifest.CheckName(name); err != nil {
			return nil, plan.Invalid(err)
		}
	}
	if _, err := c.version(ctx); err != nil {
		return nil, err
	}
	objects, err := list[object](ctx, c, strings.Join(kinds, ","), selecting(name))
	var names []string
	for _, found := range objects {
		names = pod.Union(names, found.Metadata.Labels[manifest.RunLabel])
	}
	return names, err
}

// NameRequired is the error for a command that was given no name, in a namespace with several runs.
func NameRequired(names []string) error {
	return plan.Invalid(fmt.Errorf("the namespace has %d runs, so name one: %s", len(names), strings.Join(names, ", ")))
}

// Find returns the run of that name or, given none, the only one.
func (c *Cluster) Find(ctx context.Context, name string) (*RemoteRun, error) {
	names, err := c.Runs(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, errors.New("the namespace has no such run; check --namespace and --context")
	case len(names) > 1:
		return nil, NameRequired(names)
	}
	configs, err := list[object](ctx, c, "configmaps", selecting(names[0]))
	if err != nil {
		return nil, err
	}
	r := &RemoteRun{Cluster: c}
	if len(configs) != 1 || json.Unmarshal([]byte(configs[0].Data[pod.SpecFile]), &r.spec) != nil {
		return nil, fmt.Errorf("the ConfigMap of %s is gone or damaged; bench kube clean removes the rest", names[0])
	}
	return r, nil
}

// Clean removes a run's objects, and waits until its pods have freed their nodes.
func (c *Cluster) Clean(ctx context.Context, name string) error {
	if err := c.remove(ctx, name); err != nil {
		return fmt.Errorf("cannot remove %s; try again with bench kube clean: %w", name, err)
	}
	fmt.Fprintln(c.Log, "removed", name, "from the cluster")
	return nil
}

func (c *Cluster) remove(ctx context.Context, name string) error {
	if _, err := c.kubectl(ctx, nil, "delete", strings.Join(kinds, ","), selecting(name), "--wait=false"); err != nil {
		return err
	}
	// Only rendered manifests have a service account, so other users may lack the permission to delete one.
	_, err := c.kubectl(ctx, nil, "delete", "serviceaccounts", selecting(name))
	if err != nil && !strings.Contains(err.Error(), "Forbidden") {
		return err
	}
	for began := time.Now(); time.Since(began) < 2*time.Minute; {
		pods, err := list[podState](ctx, c, "pods", selecting(name))
		if err != nil || len(pods) == 0 {
			return err
		}
		if err := clock.Pause(ctx, pollInterval/2); err != nil {
			return err
		}
	}
	return errors.New("its pods are still there after two minutes")
}
