package image

import (
	"context"
	"fmt"
	"path"

	"wirecost/internal/kube/pod"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/install"
	"wirecost/runtimes"
)

// Build makes the image's content: bench, and the servers of the arms that it does not hold itself. Those may run on
// the base image's interpreters, so UseBase comes first.
func (i *Image) Build(ctx context.Context, all []plan.Arm, progress func(line string)) error {
	targets, err := i.targets(all)
	if err != nil {
		return err
	}
	installer := server.Installer(progress)
	installer.Arch = i.arch
	installed, err := installer.Arms(ctx, all)
	if err != nil {
		return err
	}
	i.folders, i.servers = map[string]string{}, map[string]install.Installation{}
	add := func(request install.Request, installation install.Installation) (err error) {
		if _, added := i.servers[request.Key()]; !added && !request.InBench() {
			dir := fmt.Sprintf("%s/%s-%d", path.Dir(pod.ServersFile), request.Runtime.Name, len(i.servers)+1)
			i.folders[dir], i.servers[request.Key()], err = installer.Port(ctx, request.Runtime, installation,
				targets[request.Runtime], dir, pod.ScratchDir)
		}
		return err
	}
	for _, arm := range all {
		if !arm.Server().BuiltIn() {
			continue
		}
		// The pinned versions always go in, so that the image runs every plan without sdk in this runtime.
		if err := add(install.Request{Runtime: arm.Language()}, installed[arm.Name].Pinned()); err != nil {
			return err
		}
		if err := add(install.RequestFor(all, arm), installed[arm.Name]); err != nil {
			return err
		}
	}
	bench, err := installer.Bench(ctx)
	if err != nil {
		return err
	}
	return i.fill(bench)
}

// targets finds in the base image each interpreter that an arm needs.
func (i *Image) targets(all []plan.Arm) (_ map[*runtimes.Runtime]runtimes.Platform, err error) {
	var held *contents
	targets := map[*runtimes.Runtime]runtimes.Platform{}
	for _, arm := range all {
		runtime := arm.Language()
		switch {
		case runtime == nil || runtime.Interpreter == "":
			continue
		case i.base == nil:
			return nil, plan.Invalid(fmt.Errorf("the %s servers need an image that has their interpreter; "+
				"name one with --base, such as %s", runtime.Name, runtime.BaseImage))
		case held == nil:
			if held, err = contentsOf(i.base); err != nil {
				return nil, err
			}
		}
		if targets[runtime], err = held.target(runtime, i.arch); err != nil {
			return nil, err
		}
	}
	return targets, nil
}
