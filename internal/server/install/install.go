// Package install puts a runtime's servers and their dependencies into bench's cache.
//
// Each installation is a folder whose name is a hash of all that went into it:
// the runtime's source, its interpreter or compiler, and the library's version or source. It is
// filled under another name and then renamed in one step. So a folder that has
// its name is whole, whatever was interrupted and however many install at once.
// Nothing is written outside the cache, apart from the package manager's own downloads.
package install

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server/checkout"
	"wirecost/runtimes"
)

// Installer installs runtimes.
type Installer struct {
	Exec runtimes.Exec
	// Progress gets a line for each thing that takes time. A full cache has none.
	Progress func(line string)
	// Arch is set when the installations are for a container image.
	Arch string
}

// Request names an installation. Without a Package, it is of the pinned versions of the official SDKs.
type Request struct {
	Runtime *runtimes.Runtime
	Package string
	// SDK is empty for the pinned version, or a version, plan.Latest or the absolute path of a checkout. Ref is that
	// checkout's git ref.
	SDK, Ref string
	// Client asks for the official client too, where that is a second program.
	Client bool
}

// RequestFor returns what the built-in server of one of a plan's arms needs.
//
// Once bench itself cannot serve an arm, it serves none of that protocol. A comparison then sees the library, and
// not the program around it.
func RequestFor(all []plan.Arm, arm plan.Arm) Request {
	request := Request{Runtime: arm.Language()}
	apart := func(other plan.Arm) bool {
		return other.Language() == request.Runtime && other.Protocol == arm.Protocol &&
			(other.SDK != "" || other.Library != "")
	}
	if apart(arm) || request.Runtime.InBench && slices.ContainsFunc(all, apart) {
		request.Package, request.SDK, request.Ref = arm.Package(), arm.SDK, arm.SDKRef
		request.Client = request.Runtime.ClientCommand != nil && slices.ContainsFunc(all, func(other plan.Arm) bool {
			return other.Language() == request.Runtime && other.HasClientProcess()
		})
	}
	return request
}

// InBench reports whether there is nothing to install, since bench itself is the program.
func (r Request) InBench() bool { return r.Runtime.InBench && r.Package == "" }

// Key names the installation in a container image, which always has the client too.
func (r Request) Key() string {
	return strings.TrimSpace(strings.Join([]string{r.Runtime.Name, r.Package, r.SDK, r.Ref}, " "))
}

// Installation is a runtime's program, ready to start. The zero value is bench itself.
type Installation struct {
	Dir string
	// Command starts a server, and Client an official client.
	Command, Client []string
	// Checkout is where the library came from, if it is no release.
	Checkout checkout.Source `json:",omitzero"`
	// Base is the same runtime's pinned installation, if this is another.
	Base *Installation `json:",omitempty"`
}

func installedIn(dir string, runtime *runtimes.Runtime) Installation {
	made := Installation{Dir: dir, Command: runtime.Command(dir), Client: runtime.Command(dir)}
	if runtime.ClientCommand != nil {
		made.Client = runtime.ClientCommand(dir)
	}
	return made
}

// Pinned returns the same runtime's installation with no library replaced.
func (i Installation) Pinned() Installation { return *cmp.Or(i.Base, &i) }

// Verify checks that an interpreter loaded its library from this installation.
func (i Installation) Verify(sdkPath string) error {
	folders := []string{i.Dir}
	if i.Base != nil && i.Checkout.Dir == "" {
		folders = append(folders, i.Base.Dir) // The release may be the pinned one.
	}
	loaded, err := filepath.EvalSymlinks(sdkPath)
	if err == nil && slices.ContainsFunc(folders, func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		return err == nil && strings.HasPrefix(loaded, folder+string(filepath.Separator))
	}) {
		return nil
	}
	return fmt.Errorf("it loaded its SDK from %q, and not from %s", sdkPath, strings.Join(folders, " or "))
}

// Arms returns the installation of each arm with a built-in server, by the arm's name.
func (in Installer) Arms(ctx context.Context, all []plan.Arm) (_ map[string]Installation, err error) {
	// Each request is served once, so that two arms with "latest" or one branch get the same version.
	installed, served := map[string]Installation{}, map[Request]Installation{}
	for _, arm := range all {
		if !arm.Server().BuiltIn() {
			continue
		}
		if arm.Language() == nil {
			return nil, fmt.Errorf("arm %s: this program does not know the runtime %q", arm.Name, arm.Runtime)
		}
		request := RequestFor(all, arm)
		if _, done := served[request]; !done {
			if served[request], err = in.Install(ctx, request); err != nil {
				return nil, fmt.Errorf("arm %s: %w", arm.Name, err)
			}
		}
		installed[arm.Name] = served[request]
	}
	return installed, nil
}

// Install returns an installation, and makes it if the cache lacks it.
func (in Installer) Install(ctx context.Context, request Request) (Installation, error) {
	var base Installation
	if request.InBench() {
		return base, nil
	}
	runtime := request.Runtime
	job, key, err := in.prepare(ctx, runtime)
	if err != nil {
		return base, err
	}
	var source checkout.Source
	if filepath.IsAbs(request.SDK) {
		if source, err = checkout.Open(ctx, request.SDK, request.Ref); err != nil {
			return base, err
		}
	}
	if !runtime.InBench {
		job.Pinned, err = cached(runtime.Name, key, func(dir string) error {
			return in.fill(ctx, runtime, job, dir, "the "+runtime.Name+" servers")
		})
		if base = installedIn(job.Pinned, runtime); err != nil || request.Package == "" {
			return base, err
		}
	}

	job.Package, job.Client = request.Package, request.Client || in.Arch != ""
	var what string
	if source.Dir != "" {
		what = job.Package + " from " + source.String()
	} else if job.Version, err = release(ctx, job, request); err == nil {
		what = strings.TrimSpace(job.Package + " " + job.Version)
	} else {
		return base, err
	}
	key = append(key, job.Package, job.Version, source.Commit, source.Digest, fmt.Sprint(job.Client))
	dir, err := cached(runtime.Name, key, func(dir string) error {
		return withScratch(func(copied string) error {
			if source.Dir != "" {
				if err := source.CopyTo(ctx, copied); err != nil {
					return err
				}
				job.Checkout = source.Subfolder(copied)
			}
			return in.fill(ctx, runtime, job, dir, what)
		})
	})
	made := installedIn(dir, runtime)
	made.Checkout, made.Base = source, &base
	return made, err
}

// prepare returns a job for a runtime, and all that shapes its installations apart from the library.
func (in Installer) prepare(ctx context.Context, runtime *runtimes.Runtime) (runtimes.Job, []string, error) {
	job := runtimes.Job{Progress: func(what string) { in.Progress("  " + what) }, Exec: in.Exec}
	if runtime.Compiler != "" {
		job.Arch = in.Arch
	}
	identity, err := Identify(ctx, runtime)
	key := []string{identity, job.Arch}
	if runtime.Variables != nil {
		key = append(key, runtime.Variables()...)
	}
	for _, part := range sourcesOf(runtime) {
		digest, digestErr := checkout.Digest(part.files)
		key, err = append(key, digest), cmp.Or(err, digestErr)
	}
	return job, key, err
}

type sourcePart struct {
	folder string
	files  fs.FS
}

// sourcesOf lists what an installation starts from. Bench's own source needs the files that the other runtimes embed.
func sourcesOf(runtime *runtimes.Runtime) []sourcePart {
	parts := []sourcePart{{".", runtime.Source}}
	for _, other := range runtimelist.All {
		if runtime.InBench && other != runtime {
			parts = append(parts, sourcePart{filepath.Join("runtimes", other.Name), other.Source})
		}
	}
	return parts
}

func copySource(dir string, runtime *runtimes.Runtime) (err error) {
	for _, part := range sourcesOf(runtime) {
		err = cmp.Or(err, os.CopyFS(filepath.Join(dir, part.folder), part.files))
	}
	return err
}

// release returns the version that a request stands for, which is empty for the pinned one.
func release(ctx context.Context, job runtimes.Job, request Request) (string, error) {
	if request.SDK != plan.Latest {
		return request.SDK, nil
	}
	versions, err := list(ctx, request.Runtime, job)
	if err != nil {
		return "", err
	}
	return versions[len(versions)-1], nil
}

func (in Installer) fill(ctx context.Context, runtime *runtimes.Runtime, job runtimes.Job, dir, what string) error {
	in.Progress(fmt.Sprintf("installing %s into %s (first use only)", what, filepath.Dir(dir)))
	job.Dir, job.Shared = dir, filepath.Join(filepath.Dir(dir), runtime.Name+"-shared")
	err := copySource(dir, runtime)
	if err == nil {
		err = runtime.Install(ctx, job)
	}
	if err != nil {
		return fmt.Errorf("cannot install %s: %w", what, err)
	}
	return nil
}

var dottedNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// Identify returns what a runtime's interpreter or compiler says of itself, if it is on the PATH and new enough.
func Identify(ctx context.Context, runtime *runtimes.Runtime) (string, error) {
	needs := fmt.Sprintf("these %s servers need %s %s or later", runtime.Name, runtime.Tool(), runtime.Oldest)
	path, err := exec.LookPath(runtime.Tool())
	if err != nil {
		return "", fmt.Errorf("%s, and it is not on the PATH", needs)
	}
	// A project in the user's folder may choose another toolchain than the one that installs.
	command := exec.CommandContext(ctx, path, runtime.Identify...)
	command.Dir = string(filepath.Separator)
	var complaints strings.Builder
	command.Stderr = &complaints
	identity, err := command.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%s, and %s does not run: %w: %s", needs, path, err, &complaints))
	}
	if found := string(dottedNumber.Find(identity)); found == "" || runtimes.Older(found, runtime.Oldest) {
		return "", fmt.Errorf("%s, and %s is version %q; put a newer one first on the PATH", needs, path, found)
	}
	return string(identity), nil
}
