package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wirecost/internal/plan"
	"wirecost/internal/server/checkout"
	"wirecost/internal/server/host"
	"wirecost/internal/server/install"
	"wirecost/runtimes"
)

// Installer returns what makes Local.Installed. The program must call ActAsChild.
func Installer(progress func(line string)) install.Installer {
	return install.Installer{Exec: runTool, Progress: progress}
}

// runTool implements runtimes.Exec. Under a supervisor, a build ends with the driver, however that ends.
func runTool(ctx context.Context, dir string, env, command []string) (string, error) {
	name := filepath.Base(command[0])
	supervisor, err := startChild(ctx, "", []string{supervisorRole, name}, true)
	if err != nil {
		return "", err
	}
	defer (&supervised{child: supervisor}).Stop()
	defer context.AfterFunc(ctx, func() { _ = supervisor.control.Close() })()
	_ = supervisor.input.Close() // nobody answers a question
	var refusal string
	spec := commandSpec{Command: command, Env: env, Dir: dir, Withheld: checkout.RepositoryVariables}
	if err := supervisor.ask(ctx, spec, &refusal); err != nil || refusal != "" {
		return "", cmp.Or(err, errors.New(refusal))
	}
	output, _ := io.ReadAll(supervisor.pipes) // how it ended tells more
	<-supervisor.ended
	state, complaints := supervisor.command.ProcessState, supervisor.Output()
	// npm only warns of a file that it could not write.
	if ctx.Err() != nil || state.Success() && !install.SaysDiskIsFull(complaints) {
		return string(output), ctx.Err()
	}
	const shownLines = 15
	lines := strings.Split(strings.TrimSpace(cmp.Or(complaints, string(output))), "\n")
	last := strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
	return "", WithOutput(fmt.Errorf("%s ended (%v)", name, state), last)
}

// Identity says what a built-in server is made of, as read from the running program.
type Identity struct {
	// Go is the compiler of a server in Go. Any other has Runtime, its interpreter or compiler with the version, and
	// Packages, which lists those other than the SDK with their versions.
	Go, Runtime, Packages string
	// SDK is the package of its library.
	SDK, SDKVersion string
	// Checkout is where that came from, if it is no release. A command has its source here and in SDKVersion.
	Checkout checkout.Source
	// Client starts the official client, once a role and a protocol are added. It is nil if that runs in the driver.
	Client []string
}

// identify reads a server's hello, and refuses a server that did not load what was installed for it.
func identify(arm plan.Arm, installation install.Installation, hello host.Hello) (Identity, error) {
	runtime := arm.Language()
	id := Identity{Go: hello.Go, Runtime: hello.Runtime, SDK: arm.Package(), Checkout: installation.Checkout}
	if arm.HasClientProcess() {
		id.Client = program(installation.Client)
	}
	// Only the server can tell which line a checkout is on.
	lines := runtime.Libraries.Lines(arm.Protocol, arm.Library)
	loaded := slices.IndexFunc(lines, func(line runtimes.Library) bool { return hello.Modules[line.Package] != "" })
	if hello.Modules[id.SDK] == "" && loaded >= 0 {
		id.SDK = lines[loaded].Package
	}
	var others []string
	for _, name := range slices.Sorted(maps.Keys(hello.Modules)) {
		if name != id.SDK && !runtime.InBench {
			others = append(others, name+" "+hello.Modules[name])
		}
	}
	id.Packages, id.SDKVersion = strings.Join(others, ", "), hello.Modules[id.SDK]
	// Edits to a checkout leave its version number as it is, and history must tell them apart.
	if id.Checkout.Dir != "" {
		id.SDKVersion = strings.TrimPrefix(id.SDKVersion+" from "+id.Checkout.String(), " from ")
	}
	if id.SDK == "" || runtime.Interpreter == "" {
		return id, nil
	}
	return id, installation.Verify(hello.SDKPath)
}

// program returns a command of an installation. For bench itself, that is the one empty word that startChild takes.
func program(command []string) []string {
	if command == nil {
		return []string{""}
	}
	return command
}
