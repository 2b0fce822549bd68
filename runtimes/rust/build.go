package rust

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"wirecost/runtimes"
)

// clients is the program that holds the official clients. Each server's is named as its protocol.
const clients = "client"

var programs = []string{"http", "mcp", "a2a", clients}

func cargo(ctx context.Context, job runtimes.Job, args ...string) (string, error) {
	return job.Run(ctx, job.Dir, "cargo", append([]string{"--quiet"}, args...)...)
}

// variables returns those with which the user has cargo compile otherwise than by default.
func variables() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !strings.HasSuffix(name, "RUSTFLAGS") && !strings.HasPrefix(name, "CARGO_PROFILE_RELEASE_")
	})
}

// install leaves the four programs in the job's folder, and nothing else.
func install(ctx context.Context, job runtimes.Job) error {
	toolchain, err := job.Run(ctx, job.Dir, "cargo", "--version")
	if err != nil {
		return err
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(toolchain, "cargo "), " ")
	version = strings.Join(append([]string{version}, variables()...), " ")
	job.Env = append(job.Env, "WIRECOST_TOOLCHAIN="+version, "WIRECOST_INSTALLATION="+job.Dir,
		"CARGO_BUILD_BUILD_DIR="+job.Shared, "CARGO_TARGET_DIR="+filepath.Join(job.Dir, "target"))

	wanted := programs
	if job.Package == "" {
		job.Progress("compiling about 230 crates with cargo; that takes minutes, and other versions then reuse them")
	} else if wanted, err = replace(ctx, job); err != nil {
		return err
	}
	built, err := build(ctx, job, wanted)
	if err != nil {
		return err
	}
	for _, name := range programs {
		from, isNew := built[name]
		if !isNew {
			from = filepath.Join(job.Pinned, name)
		}
		// Cargo's file is a link into the shared folder, so it is copied.
		program, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(job.Dir, name), program, 0o755); err != nil {
			return err
		}
	}
	for _, name := range []string{"Cargo.toml", "Cargo.lock", "src", "target"} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(job.Dir, name)))
	}
	return err
}

// build compiles programs, and returns the path of each.
func build(ctx context.Context, job runtimes.Job, names []string) (map[string]string, error) {
	defer showProgress(job)()
	built := map[string]string{}
	for _, args := range commands(job, names) {
		output, err := cargo(ctx, job, args...)
		if err != nil && crossTarget(job) != "" {
			return nil, fmt.Errorf("%w\nfrom this machine, that takes \"rustup target add %s\", and a C compiler and "+
				"linker for it in cargo's settings", err, crossTarget(job))
		} else if err != nil {
			return nil, err
		}
		for line := range strings.Lines(output) {
			var artifact struct {
				Target     struct{ Name string }
				Executable string
			}
			if json.Unmarshal([]byte(line), &artifact) == nil && artifact.Executable != "" {
				built[artifact.Target.Name] = artifact.Executable
			}
		}
	}
	return built, nil
}

func commands(job runtimes.Job, names []string) (all [][]string) {
	// Only the end of a failed build's output is shown, so each error gets one line.
	flags := []string{"--release", "--message-format=json-render-diagnostics,json-diagnostic-short"}
	if job.Package == "" {
		flags = append(flags, "--locked")
	}
	if target := crossTarget(job); target != "" {
		flags = append(flags, "--target="+target)
	}
	together := slices.Concat([]string{"build"}, flags)
	for _, name := range names {
		together = append(together, "--bin="+name)
		// Given to one program at a time, the flag leaves the dependencies as they were compiled for this machine.
		all = append(all, slices.Concat([]string{"rustc"}, flags,
			[]string{"--bin=" + name, "--", "-Ctarget-feature=+crt-static"}))
	}
	if job.Arch == "" {
		return [][]string{together}
	}
	return all
}

// crossTarget names an image's system if it is not this machine's. It has the GNU C library too, since musl's
// allocator would change the figures.
func crossTarget(job runtimes.Job) string {
	if job.Arch == "" || job.Arch == runtime.GOARCH && runtime.GOOS == "linux" {
		return ""
	}
	return map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[job.Arch] + "-unknown-linux-gnu"
}

// showProgress tells now and then how far a build has come, until stop is called.
func showProgress(job runtimes.Job) (stop func()) {
	began, ticks, done := time.Now(), time.NewTicker(30*time.Second), make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticks.C:
				job.Progress(fmt.Sprintf("compiling %s, after %v", latestCrate(job.Shared),
					time.Since(began).Round(time.Second)))
			}
		}
	})
	return func() { ticks.Stop(); close(done); showing.Wait() }
}

// latestCrate names the crate that cargo began last, by the list of its sources that the compiler writes first.
func latestCrate(dir string) string {
	name, latest := "the first crates", time.Time{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".d" {
			if info, err := entry.Info(); err == nil && info.ModTime().After(latest) {
				name, _, _ = strings.Cut(entry.Name(), "-")
				latest = info.ModTime()
			}
		}
		return nil // Cargo removes files while this reads.
	})
	return name
}
