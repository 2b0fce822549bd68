// Package sdkbuild builds programs from the source that bench carries, with the
// user's Go toolchain: a protocol's server or official client against a chosen
// version of its SDK, and bench itself for a container image. It works in a
// private folder and never touches a module of the user's.
package sdkbuild

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"strings"

	"wirecost/arms"
	"wirecost/internal/server/version"
)

// Target is the system to build for. An empty field means this machine's.
type Target struct{ OS, Arch string }

// Binary is a built server or client.
type Binary struct {
	Path string
	// Version is the SDK's, as read from the binary; for a checkout, its path and a hash.
	Version string
}

const serverMain = `package main

import (
	server %q
	"wirecost/internal/server/host"
)

func main() { host.Main(server.Serve) }
`

const clientMain = `package main

import (
	protocol %q
	"wirecost/internal/drive/bridge"
)

func main() { bridge.ClientMain(protocol.Protocol) }
`

// program is something that is built around an SDK.
type program struct {
	*arms.SDK
	// role is "server" or "client", and main is the source of its main package.
	role, main string
}

// Server builds a protocol's server against a module version, "latest", or the
// absolute path of a checkout. A version is built once; a checkout every time.
func Server(ctx context.Context, protocol *arms.Protocol, version string, target Target) (Binary, error) {
	if protocol.SDK == nil {
		return Binary{}, fmt.Errorf("the %s server uses no SDK; leave out sdk", protocol.Name)
	}
	server := program{protocol.SDK, "server", fmt.Sprintf(serverMain, protocol.SDK.Server)}
	return buildProgram(ctx, protocol.Name, server, version, target)
}

// Client builds the official client of a protocol that has an SDK, as Server does its
// server. It takes the variable Protocol from the package above the server's.
func Client(ctx context.Context, protocol *arms.Protocol, version string, target Target) (Binary, error) {
	client := program{protocol.SDK, "client", fmt.Sprintf(clientMain, path.Dir(protocol.SDK.Server))}
	return buildProgram(ctx, protocol.Name, client, version, target)
}

func buildProgram(ctx context.Context, protocol string, sdk program, version string, target Target) (Binary, error) {
	binary, err := buildAgainst(ctx, sdk, version, target)
	if err != nil {
		return Binary{}, fmt.Errorf("cannot build the %s %s against %s: %w", protocol, sdk.role, version, err)
	}
	return binary, nil
}

func buildAgainst(ctx context.Context, sdk program, version string, target Target) (Binary, error) {
	space, err := newWorkspace(ctx, target)
	if err != nil {
		return Binary{}, err
	}
	defer space.remove()

	var path string
	if filepath.IsAbs(version) {
		version = filepath.Clean(version)
		path, err = space.againstCheckout(ctx, sdk, version)
	} else {
		path, version, err = space.againstRelease(ctx, sdk, version)
	}
	if err != nil {
		return Binary{}, err
	}
	built, err := linkedVersion(path, sdk.Module)
	if err != nil {
		return Binary{}, err
	}
	if built != version {
		return Binary{}, fmt.Errorf("%s holds %s %s in place of %s", path, sdk.Module, built, version)
	}
	if filepath.IsAbs(built) { // the binary's name follows its content, which tells an edited checkout from itself
		built = fmt.Sprintf("%s@%.4x", built, sha256.Sum256([]byte(filepath.Base(path))))
	}
	return Binary{Path: path, Version: built}, nil
}

// againstRelease also returns the version that the query stands for.
func (w *workspace) againstRelease(ctx context.Context, sdk program, query string) (path, version string, err error) {
	// Only exact versions are stored, so a hit needs neither the network nor the SDK's source.
	if path := w.cachePath(sdk.Server+"/"+sdk.role, query); exists(path) {
		return path, query, nil
	}
	release, err := w.download(ctx, sdk.Module, query)
	if err != nil {
		return "", "", err
	}
	path = w.cachePath(sdk.Server+"/"+sdk.role, release.Version)
	if exists(path) {
		return path, release.Version, nil
	}
	built, err := w.compileProgram(ctx, sdk, release, "-require="+sdk.Module+"@"+release.Version)
	if err != nil {
		return "", "", err
	}
	return path, release.Version, publish(built, path)
}

func (w *workspace) againstCheckout(ctx context.Context, sdk program, dir string) (string, error) {
	if !exists(filepath.Join(dir, "go.mod")) {
		return "", fmt.Errorf("it has no go.mod; name the top folder of a checkout of %s", sdk.Module)
	}
	built, err := w.compileProgram(ctx, sdk, module{Dir: dir}, "-replace="+sdk.Module+"="+dir)
	if err != nil {
		return "", err
	}
	// Named by its content, the binary cannot change under a run that is using it.
	content, err := os.ReadFile(built)
	if err != nil {
		return "", err
	}
	path := w.cachePath(sdk.Server+"/"+sdk.role, string(content))
	return path, publish(built, path)
}

// module is an answer from "go mod download -json".
type module struct{ Version, Dir, Error string }

func (w *workspace) download(ctx context.Context, path, query string) (module, error) {
	output, err := w.run(ctx, "mod", "download", "-json", path+"@"+query)
	var found module
	if json.Unmarshal(output, &found) == nil && found.Error != "" {
		return found, fmt.Errorf("%s\n\"go list -m -versions %s\" lists the versions", found.Error, path)
	}
	if err == nil && found.Dir == "" {
		err = errors.New("that is neither a version nor an absolute path")
	}
	return found, err
}

// compileProgram changes one line of go.mod. Every other module keeps its
// version, unless the SDK needs a later one.
func (w *workspace) compileProgram(ctx context.Context, sdk program, source module, edit string) (string, error) {
	var tags []string
	if sdk.Tags != nil {
		var err error
		if tags, err = sdk.Tags(source.Version, source.Dir); err != nil {
			return "", err
		}
	}
	if err := w.unpack(); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(w.dir, "cmd", "main.go"), []byte(sdk.main), 0o600); err != nil {
		return "", err
	}
	if _, err := w.run(ctx, "mod", "edit", edit); err != nil {
		return "", err
	}
	return w.compile(ctx, "-tags="+strings.Join(tags, ","), "./cmd")
}

func linkedVersion(binary, modulePath string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", fmt.Errorf("%w; delete that file and try again", err)
	}
	for _, dependency := range info.Deps {
		if dependency.Path == modulePath {
			return versionOf(dependency), nil
		}
	}
	return "", fmt.Errorf("the server does not use %s", modulePath)
}

func versionOf(dependency *debug.Module) string {
	if dependency.Replace != nil {
		return dependency.Replace.Path
	}
	return dependency.Version
}

// Bench builds bench itself, without its symbol tables.
func Bench(ctx context.Context, target Target) (path string, err error) {
	defer func() {
		if err != nil {
			path, err = "", fmt.Errorf("cannot build bench: %w", err)
		}
	}()
	space, err := newWorkspace(ctx, target)
	if err != nil {
		return "", err
	}
	defer space.remove()

	if path = space.cachePath("bench", version.Tool()); exists(path) {
		return path, nil
	}
	if err := space.unpack(); err != nil {
		return "", err
	}
	built, err := space.compile(ctx, "-ldflags=-s -w "+version.LinkerFlag(), "./cmd/bench")
	if err != nil {
		return "", err
	}
	return path, publish(built, path)
}
