// Package install puts a runtime's servers and their dependencies into bench's cache.
//
// Each installation is a folder whose name is a hash of all that went into it:
// the runtime's source, the interpreter, and the SDK's version or source. It is
// filled under another name and then renamed in one step. So a folder that has
// its name is whole, whatever was interrupted and however many install at once.
// Nothing is written outside the cache, apart from the package manager's own downloads.
package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/server/checkout"
	"wirecost/runtimes"
)

// Installer installs one runtime.
type Installer struct {
	Runtime *runtimes.Runtime
	// Source holds the runtime's folder.
	Source fs.FS
	// Progress gets a line for each thing that takes time. A full cache has none.
	Progress func(line string)
}

// SDK says what replaces the pinned version of a package. The zero value replaces nothing.
type SDK struct {
	Package string
	// Version is a version, plan.Latest or the absolute path of a checkout. Ref is that checkout's git ref.
	Version, Ref string
}

// Installation is a runtime's program, ready to start.
type Installation struct {
	Command []string
	// Checkout is where the SDK came from, if it is no release.
	Checkout checkout.Source
	// folders holds the folders from which the SDK may be loaded.
	folders []string
	pinned  *Installation
}

// Pinned returns the same runtime's installation with no SDK replaced.
func (i Installation) Pinned() Installation { return *cmp.Or(i.pinned, &i) }

// Verify checks that the running program loaded its SDK from this installation.
func (i Installation) Verify(sdkPath string) error {
	loaded, err := filepath.EvalSymlinks(sdkPath)
	if err == nil && slices.ContainsFunc(i.folders, func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		return err == nil && strings.HasPrefix(loaded, folder+string(filepath.Separator))
	}) {
		return nil
	}
	return fmt.Errorf("it loaded its SDK from %q, and not from %s", sdkPath, strings.Join(i.folders, " or "))
}

// Install returns the installation with an SDK, and makes it if the cache lacks it.
func (in Installer) Install(ctx context.Context, sdk SDK) (Installation, error) {
	interpreter, err := in.identify(ctx)
	if err != nil {
		return Installation{}, err
	}
	var source checkout.Source
	if filepath.IsAbs(sdk.Version) {
		if source, err = checkout.Open(ctx, sdk.Version, sdk.Ref); err != nil {
			return Installation{}, err
		}
	}
	digest, err := checkout.Digest(in.Source)
	if err != nil {
		return Installation{}, err
	}
	name := in.Runtime.Name
	job := runtimes.Job{Step: func(what string) { in.Progress("  " + what) }, Run: run}
	pinned, err := cached(name, []string{interpreter, digest}, func(dir string) error {
		return in.fill(ctx, job, dir, "the "+name+" servers")
	})
	base := Installation{Command: in.Runtime.Command(pinned), folders: []string{pinned}}
	if err != nil || sdk.Version == "" {
		return base, err
	}

	job.Package, job.Pinned = sdk.Package, pinned
	made := Installation{Checkout: source, pinned: &base}
	var dir string
	if source.Dir != "" {
		dir, err = in.fromCheckout(ctx, job, source)
		made.folders = []string{dir}
	} else {
		dir, err = in.fromRelease(ctx, job, sdk.Version)
		made.folders = []string{dir, pinned} // The release may be the pinned one.
	}
	made.Command = in.Runtime.Command(dir)
	return made, err
}

func (in Installer) fromRelease(ctx context.Context, job runtimes.Job, wanted string) (string, error) {
	if wanted == plan.Latest {
		err := withScratch(func(dir string) (err error) {
			job.Dir = dir
			wanted, err = in.Runtime.Latest(ctx, job)
			return err
		})
		if err != nil {
			return "", fmt.Errorf("cannot find the latest version of %s: %w", job.Package, err)
		}
	}
	job.Version = wanted
	return cached(in.Runtime.Name, []string{filepath.Base(job.Pinned), job.Package, wanted}, func(dir string) error {
		return in.fill(ctx, job, dir, job.Package+" "+wanted)
	})
}

func (in Installer) fromCheckout(ctx context.Context, job runtimes.Job, source checkout.Source) (string, error) {
	key := []string{filepath.Base(job.Pinned), job.Package, source.Commit, source.Digest}
	return cached(in.Runtime.Name, key, func(dir string) error {
		return withScratch(func(copied string) error {
			if err := source.CopyTo(ctx, copied); err != nil {
				return err
			}
			job.Checkout = source.Subfolder(copied)
			return in.fill(ctx, job, dir, job.Package+" from "+source.String())
		})
	})
}

func (in Installer) fill(ctx context.Context, job runtimes.Job, dir, what string) error {
	in.Progress(fmt.Sprintf("installing %s into %s (first use only)", what, filepath.Dir(dir)))
	job.Dir = dir
	err := os.CopyFS(dir, in.Source)
	if err == nil {
		err = in.Runtime.Install(ctx, job)
	}
	if err != nil {
		return fmt.Errorf("cannot install %s: %w", what, err)
	}
	return nil
}

// identify returns what the interpreter says of itself, if it is there and new enough.
func (in Installer) identify(ctx context.Context) (string, error) {
	runtime := in.Runtime
	needs := fmt.Sprintf("the %s servers need %s %s or later", runtime.Name, runtime.Interpreter, runtime.Oldest)
	path, err := exec.LookPath(runtime.Interpreter)
	if err != nil {
		return "", fmt.Errorf("%s, and it is not on the PATH", needs)
	}
	identity, err := run(ctx, "", path, runtime.Identify...)
	if err != nil {
		return "", fmt.Errorf("%s, and %s does not run: %w", needs, path, err)
	}
	found, _, _ := strings.Cut(strings.TrimSpace(identity), " ")
	// Go's own versions have the same form, with a prefix.
	if version.Compare("go"+strings.TrimPrefix(found, "v"), "go"+runtime.Oldest) < 0 {
		return "", fmt.Errorf("%s, and %s is version %.40q; put a newer one first on the PATH", needs, path, found)
	}
	return identity, nil
}

// run implements runtimes.Job.Run.
func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = dir, checkout.Environ(), time.Second
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) || ctx.Err() != nil {
		return string(output), ctx.Err()
	}
	const shownLines = 15
	lines := strings.Split(strings.TrimSpace(cmp.Or(complaints.String(), string(output))), "\n")
	last := strings.Join(lines[max(0, len(lines)-shownLines):], "\n    ")
	return "", fmt.Errorf("%s ended (%w); its last output:\n    %s", filepath.Base(program), err, last)
}
