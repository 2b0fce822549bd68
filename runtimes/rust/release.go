package rust

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/runtimes"
)

// crate is a package as "cargo metadata" describes it.
type crate struct {
	Name         string
	Manifest     string `json:"manifest_path"`
	Dependencies []dependency
}

// dependency has a Path only within a checkout.
type dependency struct{ Name, Req, Path string }

// replace puts the job's version or checkout into the manifest, and returns the programs that rest on it.
func replace(ctx context.Context, job runtimes.Job) ([]string, error) {
	wanted := dependency{Name: job.Package, Req: "=" + job.Version}
	if job.Checkout != "" {
		found, err := describe(ctx, job, "--no-deps", "--manifest-path", filepath.Join(job.Checkout, "Cargo.toml"))
		if err != nil {
			return nil, err
		}
		wanted.Path = filepath.Dir(found.Manifest)
	}
	job.Progress("compiling it and the server with cargo")
	if job.Package == rmcp {
		if job.Client {
			return []string{"mcp", clients}, addMCP(ctx, job, wanted)
		}
		return []string{"mcp"}, addMCP(ctx, job, wanted)
	}
	return []string{"a2a"}, addA2A(ctx, job, wanted)
}

func addMCP(ctx context.Context, job runtimes.Job, sdk dependency) error {
	// Early releases do not ask for this feature, and without it the whole HTTP stack would be compiled again.
	if err := add(ctx, job, dependency{Name: "indexmap", Req: "2"}, "--features=serde"); err != nil {
		return err
	}
	if err := add(ctx, job, sdk); err != nil || sdk.Path != "" {
		return err
	}
	// Early releases would take any later macros, whose code they cannot compile.
	return add(ctx, job, dependency{Name: "rmcp-macros", Req: sdk.Req})
}

// addA2A also takes the protocol's types from wherever the server's crate does.
func addA2A(ctx context.Context, job runtimes.Job, sdk dependency) error {
	if err := add(ctx, job, sdk, "--rename=a2a-server"); err != nil {
		return err
	}
	server, err := describe(ctx, job)
	if err != nil {
		return err
	}
	for _, types := range server.Dependencies {
		if types.Name == "a2a-lf" {
			return add(ctx, job, types, "--rename=a2a")
		}
	}
	return nil
}

// add keeps the features that the manifest names.
func add(ctx context.Context, job runtimes.Job, wanted dependency, flags ...string) error {
	args := []string{"add", wanted.Name + "@" + wanted.Req}
	if wanted.Path != "" {
		args = []string{"add", wanted.Name, "--path", wanted.Path}
	}
	_, err := cargo(ctx, job, append(args, flags...)...)
	return err
}

// describe finds the job's package with "cargo metadata".
func describe(ctx context.Context, job runtimes.Job, flags ...string) (crate, error) {
	output, err := cargo(ctx, job, append([]string{"metadata", "--format-version=1"}, flags...)...)
	if err != nil {
		return crate{}, err
	}
	var metadata struct{ Packages []crate }
	if err := json.Unmarshal([]byte(output), &metadata); err != nil {
		return crate{}, err
	}
	at := slices.IndexFunc(metadata.Packages, func(c crate) bool { return c.Name == job.Package })
	if at < 0 {
		return crate{}, fmt.Errorf("its workspace has no crate %s", job.Package)
	}
	return metadata.Packages[at], nil
}

const probeManifest = `[package]
name = "probe"
edition = "2021"

[workspace]

[lib]
path = "Cargo.toml" # never compiled

[dependencies]
%s = { version = %q, default-features = false }
`

// releases goes back to the oldest that the server works with. No command of cargo lists versions, so its resolver is
// asked for the newest below the last. That follows the user's registry settings, and passes over what was yanked.
func releases(ctx context.Context, job runtimes.Job) (versions []string, _ error) {
	line := libraries[slices.IndexFunc(libraries, func(l runtimes.Library) bool { return l.Package == job.Package })]
	for bound := "*"; ; {
		manifest := fmt.Appendf(nil, probeManifest, job.Package, bound)
		if err := os.WriteFile(filepath.Join(job.Dir, "Cargo.toml"), manifest, 0o600); err != nil {
			return nil, err
		}
		if _, err := cargo(ctx, job, "update"); err != nil {
			return nil, err
		}
		id, err := cargo(ctx, job, "pkgid", job.Package)
		if err != nil {
			return nil, err
		}
		version := strings.TrimSpace(id[strings.LastIndex(id, "@")+1:])
		if versions, bound = append(versions, version), "<"+version; !runtimes.Older(line.Oldest, version) {
			return versions, nil
		}
	}
}
