package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"wirecost/internal/server/checkout"
	"wirecost/runtimes"
)

// InImage is an installation as a container image lists it.
type InImage struct {
	Dir      string
	Command  []string
	Checkout checkout.Source `json:",omitzero"`
}

// Installation returns what starts the program. Pinned is the same runtime's entry with no SDK replaced.
func (i InImage) Installation(pinned InImage) Installation {
	return Installation{
		Command: i.Command, Checkout: i.Checkout, folders: []string{i.Dir},
		pinned: &Installation{Command: pinned.Command, folders: []string{pinned.Dir}},
	}
}

// Port returns a folder on this machine that holds an installation for a target, and its entry once it has been
// copied to dir in that image. The pods can write to scratch.
func (in Installer) Port(
	ctx context.Context, from Installation, target runtimes.Target, dir, scratch string,
) (folder string, entry InImage, err error) {
	entry = InImage{Dir: dir, Checkout: from.Checkout}
	porter := in.Runtime.Porter
	if porter == nil {
		for _, word := range in.Runtime.Command(dir) {
			entry.Command = append(entry.Command, filepath.ToSlash(word))
		}
		return from.folders[0], entry, nil
	}
	entry.Command = porter.Command(target, dir, scratch)
	key := []string{filepath.Base(from.folders[0]), fmt.Sprint(target.Arch, " ", target.Version, " ", target.Glibc)}
	folder, err = cached(in.Runtime.Name+"-image", key, func(dir string) error {
		if err := os.CopyFS(dir, in.Source); err != nil {
			return err
		}
		job := runtimes.Job{Dir: dir, Pinned: from.Pinned().folders[0], Step: in.Progress, Run: run}
		return porter.Port(ctx, job, from.folders[0], target)
	})
	if err != nil {
		err = fmt.Errorf("cannot make the %s servers fit the base image: %w", in.Runtime.Name, err)
	}
	return folder, entry, err
}

// CheckInterpreter says what is wrong if the interpreter on the PATH is missing or too old.
func (in Installer) CheckInterpreter(ctx context.Context) error {
	_, err := in.identify(ctx)
	return err
}
