package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/runtimes"
)

// packCheckout builds the SDK in the private copy of a checkout, and returns the packed
// packages as npm names them. Packing gives them the files and the form of a release.
func packCheckout(ctx context.Context, job runtimes.Job) ([]string, error) {
	packed := filepath.Join(job.Dir, "packed")
	if err := os.Mkdir(packed, 0o700); err != nil {
		return nil, err
	}
	if job.Package == mcpServer && isV1Source(job.Checkout) {
		job.Package = mcpV1
	}
	var released []string
	var err error
	if root := workspaceOf(job); root != "" {
		err = packWorkspace(ctx, job, root, packed)
	} else {
		released, err = packPackage(ctx, job, packed)
	}
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(packed)
	for _, file := range files {
		released = append(released, "./packed/"+file.Name())
	}
	return released, err
}

// workspaceOf returns the top of the MCP SDK's repository, given either that or its server's folder.
func workspaceOf(job runtimes.Job) string {
	root := strings.TrimSuffix(job.Checkout, string(filepath.Separator)+filepath.Join("packages", "server"))
	server, err := readManifest(filepath.Join(root, "packages", "server"))
	if err != nil || server.Name != job.Package || !exists(filepath.Join(root, "pnpm-workspace.yaml")) {
		return ""
	}
	return root
}

// packWorkspace builds the MCP SDK with the version of pnpm that its repository names.
func packWorkspace(ctx context.Context, job runtimes.Job, root, packed string) error {
	top, err := readManifest(root)
	if err != nil {
		return err
	}
	manager, _, _ := strings.Cut(top.PackageManager, "+")
	if !strings.HasPrefix(manager, "pnpm@") {
		return fmt.Errorf("the checkout's package.json names the package manager %q, and not pnpm", manager)
	}
	var wanted, withDependencies []string
	for _, name := range []string{mcpServer, mcpClient, mcpAdapter, mcpCore} {
		wanted = append(wanted, "--filter", name)
		withDependencies = append(withDependencies, "--filter", name+"...")
	}
	// The store is beside the installations, so that the next commit needs no download.
	store := filepath.Join(filepath.Dir(job.Pinned), "pnpm-store")
	for _, step := range []struct {
		what string
		args []string
	}{
		{"installing its build tools with " + manager,
			append(withDependencies, "install", "--frozen-lockfile", "--ignore-scripts", "--store-dir", store)},
		// Type declarations would take most of the time, and nothing reads them.
		{"building it", slices.Concat(wanted, []string{"run", "build", "--no-dts"})},
		{"packing it", slices.Concat(wanted,
			[]string{"pack", "--config.ignore-scripts=true", "--pack-destination", packed})},
	} {
		job.Progress(step.what)
		// npm fetches pnpm from outside the workspace, whose manifests it cannot read.
		args := slices.Concat([]string{"--yes", "--", manager, "--dir", root}, step.args)
		if _, err := npm(ctx, job, packed, "exec", args...); err != nil {
			return err
		}
	}
	return nil
}

// packPackage packs a checkout that is one package: the A2A SDK's repository, that of MCP's 1.x line, or a
// release of either SDK that has been unpacked and edited.
func packPackage(ctx context.Context, job runtimes.Job, packed string) (released []string, err error) {
	found, err := readManifest(job.Checkout)
	if err != nil {
		return nil, fmt.Errorf("this is not the source of that package: %w", err)
	}
	if found.Name != job.Package {
		return nil, fmt.Errorf("this is the source of %q", found.Name)
	}
	if exists(filepath.Join(job.Checkout, "src")) && exists(filepath.Join(job.Checkout, "package-lock.json")) {
		job.Progress("installing its build tools with npm")
		if _, err := npm(ctx, job, job.Checkout, "ci", "--include=dev"); err != nil {
			return nil, err
		}
		job.Progress("building it")
		build := []string{"build", "--", "--no-dts"}
		if job.Package == mcpV1 {
			build = []string{"build:esm"}
		}
		if _, err := npm(ctx, job, job.Checkout, "run", build...); err != nil {
			return nil, err
		}
	}
	if _, err := npm(ctx, job, job.Checkout, "pack", "--pack-destination", packed); err != nil {
		return nil, err
	}
	return companions(ctx, job, found.Version)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
