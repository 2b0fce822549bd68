package node

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"wirecost/runtimes"
)

// manifest is a package.json.
type manifest struct {
	Name, Version, PackageManager string
	// In the registry's copy, a deprecation is a reason or a boolean.
	Deprecated       json.RawMessage
	PeerDependencies map[string]string
}

func readManifest(dir string) (found manifest, err error) {
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	return found, err
}

// published returns the registry's manifest of each version in a range, such as "zod@>=3".
func published(ctx context.Context, job runtimes.Job, versions string) (found []manifest, _ error) {
	output, err := npm(ctx, job, job.Dir, "view", "--json", versions,
		"name", "version", "deprecated", "peerDependencies")
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(output, "{") { // npm makes no list of one
		output = "[" + output + "]"
	}
	if err := json.Unmarshal([]byte(output), &found); err != nil {
		return nil, fmt.Errorf("npm's list of %s: %w", versions, err)
	}
	return found, nil
}

// releases takes a deprecated version for a withdrawn one, unless the whole package is deprecated.
func releases(ctx context.Context, job runtimes.Job) ([]string, error) {
	manifests, err := published(ctx, job, job.Package+"@>=0.0.1")
	var all, current []string
	for _, m := range manifests {
		if all = append(all, m.Version); !slices.Contains([]string{"", `""`, "false"}, string(m.Deprecated)) {
			continue
		}
		current = append(current, m.Version)
	}
	if current == nil {
		return all, err
	}
	return current, err
}

// release returns the packages that make up a released version of the SDK, as npm names them.
func release(ctx context.Context, job runtimes.Job) ([]string, error) {
	others, err := companions(ctx, job, job.Version)
	return append(others, job.Package+"@"+job.Version), err
}

// companions returns the released packages that go with a version of the MCP server: its client and adapter, or
// the zod that it takes schemas from.
func companions(ctx context.Context, job runtimes.Job, version string) ([]string, error) {
	switch {
	case job.Package == mcpV1 && runtimes.Older(version, "1.23.0"):
		return []string{"zod@3.25.76"}, nil
	case job.Package != mcpServer:
		return nil, nil
	}
	packages := []string{mcpClient + "@" + version}
	pinned, err := readManifest(filepath.Join(job.Pinned, "node_modules", mcpAdapter))
	switch {
	case err != nil || pinned.accepts(version):
		return packages, err
	case semver.Prerelease("v"+version) != "":
		return append(packages, mcpAdapter+"@"+version), nil
	}

	// The adapter has version numbers of its own, and each names the oldest server that it works with.
	adapters, err := published(ctx, job, mcpAdapter+"@>=2")
	if err != nil {
		return nil, err
	}
	if newest := newestAccepting(adapters, version); newest != "" {
		packages = append(packages, mcpAdapter+"@"+newest)
	}
	return packages, nil
}

// accepts reports whether an adapter works with a version of the MCP server. Its range has the form ^2.4.0.
func (m manifest) accepts(version string) bool {
	oldest := "v" + strings.TrimPrefix(m.PeerDependencies[mcpServer], "^")
	return semver.Major(oldest) == semver.Major("v"+version) && semver.Compare(oldest, "v"+version) <= 0
}

func newestAccepting(adapters []manifest, version string) (newest string) {
	for _, adapter := range adapters {
		if adapter.accepts(version) && semver.Compare("v"+adapter.Version, "v"+newest) > 0 {
			newest = adapter.Version
		}
	}
	return newest
}
