package install

import (
	"context"
	"errors"
	"fmt"

	"wirecost/runtimes"
)

// Releases lists the releases of a library, the oldest first, through all the packages that it has been published as.
func (in Installer) Releases(
	ctx context.Context, runtime *runtimes.Runtime, lines runtimes.Libraries,
) ([]string, error) {
	pinned, err := in.Install(ctx, Request{Runtime: runtime})
	if err != nil {
		return nil, err
	}
	var all []string
	for _, line := range lines {
		versions, err := list(ctx, runtime, runtimes.Job{Package: line.Package, Pinned: pinned.Dir, Exec: in.Exec})
		if err != nil {
			return nil, err
		}
		all = append(all, versions...)
	}
	return runtimes.InOrder(all), nil
}

// list returns at least one release of a job's package, the oldest first.
func list(ctx context.Context, runtime *runtimes.Runtime, job runtimes.Job) (versions []string, err error) {
	err = withScratch(func(dir string) (err error) {
		job.Dir = dir
		versions, err = runtime.Releases(ctx, job)
		return err
	})
	if versions = runtimes.InOrder(versions); err == nil && len(versions) == 0 {
		err = errors.New("its registry names none")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the releases of %s: %w", job.Package, err)
	}
	return versions, nil
}
