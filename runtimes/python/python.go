// Package python installs and starts the Python servers and clients in this folder.
//
// The pinned packages go into a virtual environment. Another version of an SDK
// gets a second, small environment that holds only what differs, and finds the
// rest in the first. So two arms differ in the SDK and in nothing else, unless
// that SDK demands it.
//
// The servers are set up like this:
//
//   - One uvicorn process serves with Starlette, h11 and asyncio. There is no access log, and idle
//     connections stay open. Webhooks are posted with httpx, which is also the bare protocol's
//     client.
//   - A job's wait has a timer of its own, since asyncio on Linux would round it up to a whole
//     millisecond.
//   - With "stack: stdlib", the bare server uses http.server, with a thread for each connection
//     and Nagle's algorithm off.
//   - MCP uses MCPServer, with no structured output. Where the SDK can, a closed connection
//     cancels its call.
//   - A2A uses DefaultRequestHandler with the SDK's own push sender. It runs without the SDK's
//     OpenTelemetry tracing, as it does when installed alone. Its gRPC is on a second port, which
//     the card names.
//   - The lean store is the SDK's memory store without copying, and unlike Go's it has no bound.
//     The disk store is the SDK's database store, on SQLite with a write-ahead log.
//
// HTTP/2 is skipped, since this stack speaks only HTTP/1.1. So is the official client with call or
// input, or when polling through the Tasks extension. The script scripts/test-python.sh runs the
// linter, the type checker and these servers.
package python

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"wirecost/arms"
	"wirecost/runtimes"
)

//go:embed requirements.txt *.py wirecost/*.py wirecost/*/*.py
var source embed.FS

// Runtime is Python.
var Runtime = &runtimes.Runtime{
	Name:        "python",
	Source:      source,
	Interpreter: interpreter,
	Oldest:      "3.11",
	// Python 2 can run this too, so that it is told apart as too old.
	Identify: []string{"-E", "-s", "-c",
		`import sys; print("%d.%d.%d " % sys.version_info[:3] + getattr(sys, "base_prefix", ""))`},

	Libraries: runtimes.Libraries{
		{Protocol: "mcp", Package: "mcp", Oldest: "2.0.0"},
		{Protocol: "a2a", Package: "a2a-sdk", Oldest: "1.0.0"},
	},
	Version: regexp.MustCompile(`^\d+\.\d[0-9A-Za-z.+-]*$`), // such as 2.0 and 1.1.2rc1

	Install: install,
	Latest:  latest,
	Command: start,
	Lacks:   lacks,

	GRPCPort: true,
	Layers: runtimes.Layers{
		JSON: []string{"json.", "jsonschema.", "pydantic.", "pydantic_core.", "google.protobuf."},
		SDK:  []string{"mcp.", "mcp_types.", "a2a."},
		HTTP: []string{"uvicorn.", "starlette.", "sse_starlette.", "h11.", "httpx", "httpcore", "grpc.", "ssl.",
			"asyncio.selector_events._SelectorSocketTransport."},
		Server:  []string{"wirecost."},
		Runtime: []string{"asyncio.", "anyio."},
	},
	BaseImage: "python:3.12-slim",
	Porter:    porter,
}

const interpreter = "python3"

func lacks(config arms.Config, use arms.Use) string {
	switch {
	case config.HTTP2:
		return "uvicorn, as the Python SDKs install it, speaks only HTTP/1.1"
	case config.SDKClient && config.Options["tasks"] == "extension" && use.Mode == arms.Polling:
		return "the Python client does not poll through the Tasks extension"
	case config.SDKClient && (config.Call != "" || config.Input != nil):
		return "the Python clients call only the work function; leave out call and input"
	}
	return ""
}

// python returns the interpreter of the virtual environment in dir.
func python(dir string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "env", "Scripts", "python.exe")
	}
	return filepath.Join(dir, "env", "bin", "python")
}

// start has flags that keep out the user's own packages and settings.
func start(dir string) []string {
	return []string{python(dir), "-E", "-s", filepath.Join(dir, "main.py")}
}

// pipInstall uses the user's registry settings, but none that would send packages elsewhere.
func pipInstall(ctx context.Context, job runtimes.Job, environment string, args ...string) (string, error) {
	command := []string{"-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input",
		"--no-user", "--target=", "--prefix", filepath.Join(job.Dir, "env"), "--no-compile"}
	return job.Run(ctx, job.Dir, python(environment), append(command, args...)...)
}

func install(ctx context.Context, job runtimes.Job) error {
	addPackages := installPinned
	if job.Package != "" {
		addPackages = replaceSDK
	}
	if err := addPackages(ctx, job); err != nil {
		return err
	}
	// This compiles only the modules in use, and shows at once if an SDK lacks something.
	job.Step("loading the servers and clients once")
	command := start(job.Dir)
	_, err := job.Run(ctx, job.Dir, command[0], append(command[1:], "load")...)
	return err
}

func installPinned(ctx context.Context, job runtimes.Job) error {
	job.Step("making a virtual environment")
	if _, err := job.Run(ctx, job.Dir, interpreter, "-I", "-m", "venv", "env"); err != nil {
		return err
	}
	job.Step("downloading and installing its packages with pip")
	_, err := pipInstall(ctx, job, job.Dir, "--requirement", "requirements.txt")
	return err
}

func replaceSDK(ctx context.Context, job runtimes.Job) error {
	if _, err := job.Run(ctx, job.Dir, interpreter, "-I", "-m", "venv", "--without-pip", "env"); err != nil {
		return err
	}
	if err := inheritPackages(ctx, job); err != nil {
		return err
	}
	if job.Checkout == "" {
		_, err := pipInstall(ctx, job, job.Dir, job.Package+"=="+job.Version)
		return err
	}

	// With the name in front, pip refuses the source of another package.
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(job.Checkout), "/")}
	wanted := []string{job.Package + " @ " + location.String()}
	// The MCP SDK keeps its types in a second package, which must come from the same commit.
	types := filepath.Join(job.Checkout, "src", "mcp-types")
	if _, err := os.Stat(filepath.Join(types, "pyproject.toml")); err == nil {
		wanted = append(wanted, types)
	}
	_, err := pipInstall(ctx, job, job.Dir, wanted...)
	return err
}

// inheritPackages puts the pinned packages at the end of the new environment's search path.
func inheritPackages(ctx context.Context, job runtimes.Job) error {
	const findPackages = `import os, sysconfig; print(os.path.relpath(sysconfig.get_path("purelib")))`
	packages, err := job.Run(ctx, job.Dir, python(job.Dir), "-I", "-c", findPackages)
	if err != nil {
		return err
	}
	own := filepath.Join(job.Dir, strings.TrimSpace(packages))
	pinned, err := filepath.Rel(own, filepath.Join(job.Pinned, strings.TrimSpace(packages)))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(own, "pinned.pth"), []byte(pinned+"\n"), 0o600)
}

func latest(ctx context.Context, job runtimes.Job) (string, error) {
	output, err := pipInstall(ctx, job, job.Pinned,
		"--dry-run", "--no-deps", "--ignore-installed", "--report", "-", job.Package)
	if err != nil {
		return "", err
	}
	var report struct {
		Install []struct{ Metadata struct{ Version string } }
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil || len(report.Install) != 1 {
		return "", fmt.Errorf("pip named no version of %s: %.200q", job.Package, output)
	}
	return report.Install[0].Metadata.Version, nil
}
