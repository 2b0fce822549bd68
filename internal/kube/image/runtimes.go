package image

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"wirecost"
	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server"
	"wirecost/internal/server/install"
	"wirecost/runtimes"
)

// AddRuntimes installs the servers of the arms that are not in Go, for Fill to put in. They run on the base image's
// interpreters, so UseBase comes first.
func (i *Image) AddRuntimes(ctx context.Context, all []plan.Arm, progress func(line string)) error {
	all = slices.DeleteFunc(slices.Clone(all), func(arm plan.Arm) bool { return arm.Runtime == "" })
	if len(all) == 0 {
		return nil
	}
	targets, err := i.targets(all)
	if err != nil {
		return err
	}
	installed, err := server.Install(ctx, all, progress)
	if err != nil {
		return err
	}
	add := func(arm plan.Arm, installation install.Installation) error {
		key := pod.RuntimeKey(arm)
		if _, added := i.runtimes[key]; added {
			return nil
		}
		source, err := fs.Sub(wirecost.Source, "runtimes/"+string(arm.Runtime))
		if err != nil {
			return err
		}
		installer := install.Installer{Runtime: runtimelist.Find(string(arm.Runtime)), Source: source,
			Progress: progress}
		dir := fmt.Sprintf("%s/%s-%d", path.Dir(pod.RuntimesFile), arm.Runtime, len(i.runtimes)+1)
		i.folders[dir], i.runtimes[key], err = installer.Port(ctx, installation, targets[arm.Runtime], dir,
			pod.ScratchDir)
		return err
	}
	i.folders, i.runtimes = map[string]string{}, map[string]install.InImage{}
	for _, arm := range all {
		// The pinned versions always go in, so that the image runs every plan without sdk in this runtime.
		if err := add(plan.Arm{Runtime: arm.Runtime}, installed[arm.Name].Pinned()); err != nil {
			return err
		}
		if err := add(arm, installed[arm.Name]); err != nil {
			return err
		}
	}
	return nil
}

// targets finds the interpreter of each arm's runtime in the base image.
func (i *Image) targets(all []plan.Arm) (map[plan.Runtime]runtimes.Target, error) {
	if i.base == nil {
		example := map[plan.Runtime]string{"python": "python:3.12-slim", "node": "node:22-slim"}[all[0].Runtime]
		return nil, plan.Invalid(fmt.Errorf("the %s servers need an image that has their interpreter; "+
			"name one with --base, such as %s", all[0].Runtime, example))
	}
	held, err := contentsOf(i.base)
	if err != nil {
		return nil, err
	}
	targets := map[plan.Runtime]runtimes.Target{}
	for _, arm := range all {
		if targets[arm.Runtime], err = held.target(runtimelist.Find(string(arm.Runtime)), i.arch); err != nil {
			return nil, err
		}
	}
	return targets, nil
}
