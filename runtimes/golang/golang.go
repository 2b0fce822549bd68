// Package golang describes the Go servers and clients, whose code is in arms. Bench itself holds them at the pinned
// versions. For another version or library, one protocol's server is built alone from the source that bench carries,
// with the user's toolchain. Only that module changes in go.mod; the others keep their versions, unless it needs a
// later one.
package golang

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wirecost"
	"wirecost/arms"
	"wirecost/runtimes"
)

// Runtime is Go.
var Runtime = &runtimes.Runtime{
	Name:     "go",
	Source:   wirecost.Source,
	InBench:  true,
	Compiler: "go",
	Oldest:   "1.21", // from which on it fetches the toolchain that go.mod asks for
	Identify: []string{"env", "GOVERSION", "GOTOOLCHAIN", "GOAMD64", "GOARM64", "GOEXPERIMENT", "GOFIPS140"},

	Libraries:     described(),
	Settings:      Settings,
	Version:       runtimes.SemanticVersion,
	VersionPrefix: "v",
	Manifest:      "go.mod",

	Install:       install,
	Releases:      releases,
	Command:       func(dir string) []string { return []string{program(dir, "server")} },
	ClientCommand: func(dir string) []string { return []string{program(dir, "client")} },
	Lacks:         lacks,

	Layers: runtimes.Layers{
		JSON: []string{"encoding/json", "github.com/segmentio/", "github.com/google/jsonschema-go/",
			"google.golang.org/protobuf/", "github.com/modelcontextprotocol/go-sdk/internal/json."},
		SDK:     []string{"github.com/modelcontextprotocol/", "github.com/a2aproject/", "github.com/mark3labs/"},
		HTTP:    []string{"net.", "net/", "crypto/tls.", "golang.org/x/net/", "google.golang.org/grpc"},
		Server:  []string{"wirecost/"},
		Runtime: []string{"runtime.", "internal/runtime/gc"},
	},
	// The default of one sample in 512 KiB would miss a small leak.
	Hook: &runtimes.Hook{
		Variable: "GODEBUG", Separator: ",", Value: func(string) string { return "memprofilerate=32768" },
	},
}

func lacks(config arms.Config, use arms.Use) string {
	needsCurrent := config.Options["version"] == "2026-07-28" || config.Options["tasks"] == "extension"
	switch {
	case config.Protocol == "mcp" && config.Library == "" && needsCurrent && runtimes.Older(config.SDK, "v1.7.0"):
		return "before v1.7.0 the SDK has neither revision 2026-07-28 nor the Tasks extension"
	case config.Library != mcpGo:
	case config.Options["version"] == "2026-07-28" && runtimes.Older(config.SDK, "v1.0.0"):
		return "before v1.0.0 mcp-go has no revision 2026-07-28"
	case config.Options["version"] != "" && runtimes.Older(config.SDK, "v0.44.0"):
		return "before v0.44.0 mcp-go has only earlier revisions; leave out version and session"
	case config.SDKClient:
		return "bench has a server on mcp-go, and no client; use client: wire"
	case config.Options["tasks"] == "extension":
		return "the server on mcp-go does not offer the Tasks extension; use tasks: tools"
	case config.Options["response"] == "sse":
		return "mcp-go replies in JSON until a tool sends a notification, and cannot be told otherwise"
	case use.Mode == arms.Streaming && (config.Options["transport"] != "http" || runtimes.Older(config.SDK, "v1.5.0")):
		return "a result of mcp-go can overtake its progress, which is then not counted; " +
			"only Streamable HTTP from v1.5.0 on keeps the order"
	case config.Options["output"] == "structured":
		return "the tools on mcp-go return text, as on that library's first page"
	}
	return ""
}

// program has the ending that Windows needs on every system, since an installation may be made on one for another.
func program(dir, role string) string { return filepath.Join(dir, "bin", role+".exe") }

const serverMain = `package main

import (
	server %q
	"wirecost/internal/server/host"
)

func main() { host.Main(server.Serve) }
`

const clientMain = `package main

import (
	protocol "wirecost/arms/%s"
	"wirecost/internal/drive/bridge"
)

func main() { bridge.ClientMain(protocol.Protocol) }
`

func install(ctx context.Context, job runtimes.Job) error {
	wanted := libraries[slices.IndexFunc(libraries, func(l library) bool { return l.Package == job.Package })]
	tags, err := require(ctx, job, wanted)
	if err != nil {
		return err
	}
	mains := map[string]string{"server": fmt.Sprintf(serverMain, wanted.server)}
	if job.Client {
		mains["client"] = fmt.Sprintf(clientMain, wanted.Protocol)
	}
	for role, main := range mains {
		job.Progress("building the " + role)
		if err := os.WriteFile(filepath.Join(job.Dir, "cmd", "main.go"), []byte(main), 0o600); err != nil {
			return err
		}
		if err := build(ctx, job, role, "-tags="+strings.Join(tags, ","), "./cmd"); err != nil {
			return err
		}
	}
	return errors.Join(checkLinked(job), removeSource(job.Dir))
}

// require puts the job's version or checkout into go.mod, and returns the build tags that it needs.
func require(ctx context.Context, job runtimes.Job, wanted library) (tags []string, err error) {
	switch {
	case job.Checkout != "":
		if _, err := os.Stat(filepath.Join(job.Checkout, "go.mod")); err != nil {
			return nil, errors.New("it has no go.mod; name the top folder of a checkout")
		}
		_, err = goTool(ctx, job, "mod", "edit", "-replace="+job.Package+"="+job.Checkout)
	case job.Version != "":
		_, err = goTool(ctx, job, "mod", "edit", "-require="+job.Package+"@"+job.Version)
	}
	if err != nil {
		return nil, err
	}
	if _, err := goTool(ctx, job, "mod", "download", job.Package); err != nil {
		return nil, fmt.Errorf("%w\n\"go list -m -versions %s\" lists the versions", err, job.Package)
	}
	dir, err := goTool(ctx, job, "list", "-m", "-f", "{{.Dir}}", job.Package)
	if err != nil || wanted.tags == nil {
		return nil, err
	}
	return wanted.tags(dir)
}

// checkLinked makes sure that no other module has raised the version that was asked for.
func checkLinked(job runtimes.Job) error {
	info, err := buildinfo.ReadFile(program(job.Dir, "server"))
	if err != nil {
		return err
	}
	for _, module := range info.Deps {
		if module.Path == job.Package && job.Version != "" && module.Version != job.Version {
			return fmt.Errorf("the build took version %s instead", module.Version)
		}
	}
	return nil
}

// BuildBench builds bench itself, without its symbol tables, in place of an installation.
func BuildBench(ctx context.Context, job runtimes.Job, linkerFlag string) error {
	return errors.Join(build(ctx, job, "bench", "-ldflags=-s -w "+linkerFlag, "./cmd/bench"), removeSource(job.Dir))
}

// Bench returns the program that BuildBench left in dir.
func Bench(dir string) string { return program(dir, "bench") }

func build(ctx context.Context, job runtimes.Job, role, flag, pkg string) error {
	_, err := goTool(ctx, job, "build", "-trimpath", "-buildvcs=false", "-o", program(job.Dir, role), flag, pkg)
	return err
}

func removeSource(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != "bin" {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func releases(ctx context.Context, job runtimes.Job) ([]string, error) {
	output, err := goTool(ctx, job, "list", "-m", "-versions", "-f", "{{range .Versions}}{{.}} {{end}}", job.Package)
	return strings.Fields(output), err
}

// goTool runs the go command. The user's proxy settings apply, and their build flags do not.
func goTool(ctx context.Context, job runtimes.Job, args ...string) (string, error) {
	system := runtime.GOOS
	if job.Arch != "" {
		system = "linux"
	}
	job.Env = []string{"CGO_ENABLED=0", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=mod",
		"GOOS=" + system, "GOARCH=" + cmp.Or(job.Arch, runtime.GOARCH)}
	output, err := job.Run(ctx, job.Dir, "go", args...)
	return strings.TrimSpace(output), err
}
