package kube

import (
	"errors"
	"fmt"

	"wirecost/internal/drive"
	"wirecost/internal/kube/manifest"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// Resume returns the plan with which to finish a stored run, and tells the
// options what is done. The plan may be given again for its secrets.
func Resume(folder *store.Run, given *plan.Plan, options *manifest.Options) (*plan.Plan, error) {
	var err error
	switch was := folder.Header.Cluster; {
	case was == nil:
		err = errors.New("it was not run on a cluster; use bench run --resume")
	case folder.Complete():
		err = errors.New("it is complete; see bench report")
	case was.Image != options.Image || was.Drivers != options.Drivers || was.Replicas != options.Replicas:
		err = fmt.Errorf("it had --image %s --drivers %d --replicas %d; give the same flags as then", was.Image,
			was.Drivers, was.Replicas)
	}
	if err != nil {
		return nil, plan.Invalid(fmt.Errorf("cannot resume %s: %w", folder.Dir, err))
	}
	p, err := drive.Resume(folder, given, plan.Overrides{})
	if err != nil {
		return nil, err
	}
	options.Resume = &pod.Stored{Header: folder.Header, Keys: folder.Keys}
	// The image holds each server under the name that the plan gave it, "latest" included.
	for i, arm := range folder.Header.Plan.Arms {
		p.Arms[i].SDK = arm.SDK
	}
	return p, nil
}
