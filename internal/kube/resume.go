package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"wirecost/internal/drive"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// Resume returns the plan with which to go on with a stored run, and tells the options what is done. The given plan
// and the flags are those of drive.Resume.
func Resume(folder *store.Run, given *plan.Plan, flags plan.Overrides, options *manifest.Options) (*plan.Plan, error) {
	var err error
	switch was := folder.Header.Cluster; {
	case was == nil:
		err = errors.New("it was not run on a cluster; use bench run --resume")
	case was.Image != options.Image || was.Drivers != options.Drivers || was.Replicas != options.Replicas:
		err = fmt.Errorf("it had --image %s --drivers %d --replicas %d; give the same flags as then", was.Image,
			was.Drivers, was.Replicas)
	case was.Server != pod.Size{} && (was.Server != options.Server || was.Driver != options.Driver):
		err = fmt.Errorf("it had --cpu %s --memory %s --driver-cpu %s --driver-memory %s; give the same flags as then",
			was.Server.CPU, was.Server.Memory, was.Driver.CPU, was.Driver.Memory)
	}
	if err != nil {
		return nil, plan.Invalid(fmt.Errorf("cannot resume %s: %w", folder.Dir, err))
	}
	p, err := drive.Resume(folder, given, flags)
	if err != nil {
		return nil, err
	}
	if folder.Complete() && p.Precision.IsZero() {
		return nil, plan.Invalid(fmt.Errorf("cannot resume %s: it is complete; see bench report, "+
			"or add to it with --rounds or --precision", folder.Dir))
	}
	options.Resume = folder
	// The image holds each server under the name that the plan gave it, "latest" included.
	for i, arm := range folder.Header.Plan.Arms {
		p.Arms[i].SDK = arm.SDK
	}
	return p, nil
}

// sendEarlierBlocks gives the leader what a resumed run has measured so far, if it needs that to judge the precision.
func (r *RemoteRun) sendEarlierBlocks(ctx context.Context) error {
	if !r.spec.NeedsEarlierBlocks() {
		return nil
	}
	var blocks bytes.Buffer
	if err := pod.WriteBlocks(&blocks, r.spec.Resume); err != nil {
		return err
	}
	pods, err := r.pods(ctx)
	if i := slices.IndexFunc(pods, podState.leads); i >= 0 {
		err = r.stream(ctx, blocks.Bytes(), io.Discard, "exec", "--stdin", pods[i].Metadata.Name,
			"--container="+manifest.DriverRole, "--", pod.Program, "kube", "receive")
	}
	if err != nil {
		return fmt.Errorf("cannot send the driver the run's earlier rounds: %w", err)
	}
	return nil
}
