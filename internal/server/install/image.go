package install

import (
	"context"
	"fmt"
	"path/filepath"

	"wirecost/internal/server/version"
	"wirecost/runtimes"
	"wirecost/runtimes/golang"
)

// Port returns a folder on this machine that holds an installation for a target, and the installation that this is
// once it has been copied to dir in that image. The pods can write to scratch.
func (in Installer) Port(
	ctx context.Context, runtime *runtimes.Runtime, from Installation, target runtimes.Platform, dir, scratch string,
) (folder string, ported Installation, err error) {
	ported = installedIn(dir, runtime)
	ported.Checkout = from.Checkout
	for _, command := range [][]string{ported.Command, ported.Client} {
		for i, word := range command {
			command[i] = filepath.ToSlash(word)
		}
	}
	if runtime.Porter == nil {
		return from.Dir, ported, nil
	}
	ported.Command = runtime.Porter.Command(target, dir, scratch)
	ported.Client = ported.Command
	key := []string{filepath.Base(from.Dir), fmt.Sprint(target.Arch, " ", target.Version, " ", target.Glibc)}
	folder, err = cached(runtime.Name+"-image", key, func(dir string) error {
		if err := copySource(dir, runtime); err != nil {
			return err
		}
		job := runtimes.Job{Dir: dir, Pinned: from.Pinned().Dir, Progress: in.Progress, Exec: in.Exec}
		return runtime.Porter.Port(ctx, job, from.Dir, target)
	})
	if err != nil {
		err = fmt.Errorf("cannot make the %s servers fit the base image: %w", runtime.Name, err)
	}
	return folder, ported, err
}

// Bench builds bench itself for a container image, and returns its path.
func (in Installer) Bench(ctx context.Context) (string, error) {
	job, key, err := in.prepare(ctx, golang.Runtime)
	if err != nil {
		return "", fmt.Errorf("cannot build bench: %w", err)
	}
	dir, err := cached("bench", append(key, version.Tool()), func(dir string) error {
		in.Progress("building bench for linux/" + in.Arch)
		job.Dir = dir
		if err := copySource(dir, golang.Runtime); err != nil {
			return err
		}
		return golang.BuildBench(ctx, job, version.LinkerFlag())
	})
	if err != nil {
		return "", fmt.Errorf("cannot build bench: %w", err)
	}
	return golang.Bench(dir), nil
}
