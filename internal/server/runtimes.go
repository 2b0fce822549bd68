package server

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"wirecost"
	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/registry/runtimelist"
	"wirecost/internal/server/host"
	"wirecost/internal/server/install"
)

// Install prepares the program of each arm in a runtime other than Go, for Local.Installed.
func Install(ctx context.Context, all []plan.Arm, progress func(line string)) (map[string]install.Installation, error) {
	type request struct {
		runtime plan.Runtime
		sdk     install.SDK
	}
	// Each request is served once, so that two arms with "latest" or one branch get the same version.
	installed, served := map[string]install.Installation{}, map[request]install.Installation{}
	for _, arm := range all {
		if arm.Runtime == "" || !arm.Server().BuiltIn() {
			continue
		}
		runtime := runtimelist.Find(string(arm.Runtime))
		if runtime == nil {
			return nil, fmt.Errorf("arm %s: this program does not know the runtime %q", arm.Name, arm.Runtime)
		}
		wanted := request{runtime: arm.Runtime}
		if arm.SDK != "" {
			wanted.sdk = install.SDK{Package: runtime.SDKs[arm.Protocol], Version: arm.SDK, Ref: arm.SDKRef}
		}
		if _, done := served[wanted]; !done {
			source, err := fs.Sub(wirecost.Source, "runtimes/"+runtime.Name)
			if err == nil {
				installer := install.Installer{Runtime: runtime, Source: source, Progress: progress}
				served[wanted], err = installer.Install(ctx, wanted.sdk)
			}
			if err != nil {
				return nil, fmt.Errorf("arm %s: %w", arm.Name, err)
			}
		}
		installed[arm.Name] = served[wanted]
	}
	return installed, nil
}

// program returns what starts an arm's built-in server, before its role and
// protocol. An empty path stands for this program.
func (l *Local) program(arm plan.Arm) ([]string, error) {
	if arm.Runtime == "" {
		return []string{l.Binaries[arm.Name].Path}, nil
	}
	installation, ok := l.Installed[arm.Name]
	if !ok {
		return nil, fmt.Errorf("the %s servers are not installed here", arm.Runtime)
	}
	return installation.Command, nil
}

// noteVersions fills in what a built-in server is made of, from its hello.
func (l *Local) noteVersions(server *Server, protocol *arms.Protocol, arm plan.Arm, hello host.Hello) error {
	if arm.Runtime == "" {
		binary := l.Binaries[arm.Name]
		server.Go, server.SDKVersion, server.Checkout = hello.Go, binary.SDKVersion, binary.Checkout
		if arm.HasClientProcess() {
			server.Program = []string{binary.Client}
		}
		if protocol.SDK != nil && server.SDKVersion == "" {
			server.SDKVersion = hello.Modules[protocol.SDK.Module]
		}
		return nil
	}

	installation := l.Installed[arm.Name]
	server.Program, server.Runtime, server.Checkout = installation.Command, hello.Runtime, installation.Checkout
	server.SDK = runtimelist.Find(string(arm.Runtime)).SDKs[arm.Protocol]
	var others []string
	for _, name := range slices.Sorted(maps.Keys(hello.Modules)) {
		if name != server.SDK {
			others = append(others, name+" "+hello.Modules[name])
		}
	}
	server.Packages = strings.Join(others, ", ")
	if server.SDK == "" {
		return nil
	}
	// Edits to a checkout leave its version number as it is, and history must tell them apart.
	if server.SDKVersion = hello.Modules[server.SDK]; server.Checkout.Dir != "" {
		server.SDKVersion += " from " + server.Checkout.String()
	}
	return installation.Verify(hello.SDKPath)
}
