package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"wirecost/arms"
	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/server/install"
	"wirecost/runtimes"
)

// DefaultStartTimeout is enough for a server that has to load a runtime first.
const DefaultStartTimeout = 30 * time.Second

// Local starts servers on this machine. The program must call ActAsChild.
type Local struct {
	Protocols arms.Set
	// Installed holds, by arm name, the programs of the built-in servers that this program does not hold itself.
	Installed map[string]install.Installation
	// Trees holds, by arm name, the copy of each source.
	Trees map[string]Tree
	// Profiling readies each command for Server.Profile.
	Profiling bool
	// Soaking has a command tell its live heap in Server.Held, where its runtime can.
	Soaking bool
	// StartTimeout is how long a server may take to start; the default is DefaultStartTimeout.
	StartTimeout time.Duration

	// The rest is for built-in servers. What is left empty is made anew for each.

	// Listen is HOST:PORT; the default is a free port on loopback.
	Listen string
	// Dir holds the server's state, which then survives a restart.
	Dir         string
	Token       string
	Credentials *host.Credentials

	// cold is set while the start itself is being timed.
	cold bool
}

// Start implements Launcher.
func (l *Local) Start(ctx context.Context, arm plan.Arm) (*Server, error) {
	if arm.Server().BuiltIn() {
		if err := l.checkRuntime(arm); err != nil {
			return nil, err
		}
		if arm.Language().Interpreter != "" {
			defer takeStartSlot()()
		}
	}
	timeout := cmp.Or(l.StartTimeout, DefaultStartTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it was not ready after %v", timeout))
	defer cancel()
	switch arm.Server().Origin {
	case plan.FromImage:
		return nil, errors.New("an image runs only on a cluster: use bench kube run")
	case plan.AtURL:
		address, err := url.Parse(arm.URL)
		return &Server{URL: address}, err
	case plan.FromCommand:
		protocol := l.Protocols.Find(arm.Protocol)
		if protocol.Pipes != nil && arm.LacksPort(protocol) {
			return nil, errors.New("neither command nor env has {{port}}, so it could never be reached over HTTP; " +
				"if it speaks on its standard input and output, set transport: stdio")
		}
		return l.startInTree(ctx, arm, func(arm plan.Arm) (*Server, error) {
			return l.startHooked(ctx, arm, arm.OnPipes(protocol))
		})
	}
	return l.startBuiltIn(ctx, arm)
}

// HostConfig returns what a built-in server needs to know, apart from its folder and backend.
func (l *Local) HostConfig(arm plan.Arm) (config host.Config, err error) {
	config = host.Config{
		Protocol:     arm.Protocol,
		Options:      arm.Options,
		Listen:       l.Listen,
		Handicap:     arm.Handicap,
		Token:        cmp.Or(l.Token, rand.Text()),
		RequireToken: arm.Auth == plan.Bearer,
		HTTP2:        arm.HTTP == plan.HTTP2,
		Cold:         l.cold,
	}
	if secure(arm) {
		if config.TLS = l.Credentials; config.TLS == nil {
			config.TLS, err = host.NewCredentials(arm.TLS == plan.TLSMutual)
		}
	}
	return config, err
}

// NeedsToken reports whether an arm's built-in server wants its token on requests.
func NeedsToken(protocol *arms.Protocol, arm plan.Arm) bool {
	return arm.Auth == plan.Bearer || protocol.NeedsToken != nil && protocol.NeedsToken(arm.Config())
}

func secure(arm plan.Arm) bool { return arm.TLS == plan.TLSOn || arm.TLS == plan.TLSMutual }

// Address returns the URL of an arm's server that listens on hostPort.
func Address(protocol *arms.Protocol, arm plan.Arm, hostPort string) (*url.URL, error) {
	scheme, path := "http://", arm.Path
	if secure(arm) {
		scheme = "https://"
	}
	if arm.Server().BuiltIn() {
		path = protocol.Path
	}
	return url.Parse(scheme + hostPort + "/" + strings.TrimPrefix(path, "/"))
}

func (l *Local) startBuiltIn(ctx context.Context, arm plan.Arm) (_ *Server, err error) {
	protocol := l.Protocols.Find(arm.Protocol)
	config, err := l.HostConfig(arm)
	if err != nil {
		return nil, err
	}
	if !arm.Language().InBench && protocol.Content != nil {
		config.Content = protocol.Content(arm.Config())
	}
	process := &builtIn{}
	defer func() {
		if err != nil {
			process.Stop()
		}
	}()
	if config.Dir = l.Dir; config.Dir == "" {
		if process.scratch, err = os.MkdirTemp("", "wirecost-"); err != nil {
			return nil, err
		}
		config.Dir = process.scratch
	}
	if process.backend, err = l.startBackend(ctx, arm); err != nil {
		return nil, fmt.Errorf("its backend: %w", err)
	}
	if process.backend != nil {
		config.Backend = process.backend.URL.String()
	}

	command := program(l.Installed[arm.Name].Command)
	args := slices.Concat(command[1:], []string{serveRole, arm.Protocol})
	path := strings.ReplaceAll(command[0], runtimes.ProtocolWord, arm.Protocol)
	if process.child, err = startChild(ctx, path, args, arm.OnPipes(protocol)); err != nil {
		return nil, err
	}
	var hello host.Hello
	if err := process.ask(ctx, config, &hello); err != nil {
		return nil, err
	}
	server := &Server{Process: process, Pipes: process.pipes, GRPCAddress: hello.GRPCAddress}
	server.Began, server.Ready = process.began, time.Now()
	server.Token, server.Credentials = config.Token, config.TLS
	if server.Identity, err = identify(arm, l.Installed[arm.Name], hello); err != nil {
		return nil, err
	}
	if server.Pipes == nil {
		server.URL, err = Address(protocol, arm, hello.Address)
	}
	return server, err
}

// BackendOf returns the second built-in server that an arm's own server calls, if it needs one.
func BackendOf(protocols arms.Set, arm plan.Arm) (backend plan.Arm, needed bool, err error) {
	protocol := protocols.Find(arm.Protocol)
	if protocol.Backend == nil || protocol.Backend(arm.Config()) == nil {
		return backend, false, nil
	}
	config := protocol.Backend(arm.Config())
	backend = plan.Arm{Protocol: config.Protocol, Options: config.Options, Runtime: arm.Runtime}
	backend.Setup = cmp.Or(arm.Setup, plan.Tuned) // before there were setups, MCP servers were tuned
	backend, err = backend.Resolved(protocols)
	return backend, true, err
}

func (l *Local) startBackend(ctx context.Context, arm plan.Arm) (*Server, error) {
	backend, needed, err := BackendOf(l.Protocols, arm)
	if err != nil || !needed {
		return nil, err
	}
	installed := map[string]install.Installation{backend.Name: l.Installed[arm.Name].Pinned()}
	return (&Local{Protocols: l.Protocols, Installed: installed, cold: l.cold}).startBuiltIn(ctx, backend)
}

// builtIn is one of our servers, with the second one that it may call.
type builtIn struct {
	*child
	backend *Server
	scratch string
}

func (b *builtIn) Read(query host.Query) (host.Reading, error) {
	reading, err := b.child.Read(query)
	if err != nil || b.backend == nil {
		return reading, err
	}
	behind, err := b.backend.Process.Read(query)
	return reading.Plus(behind), err
}

func (b *builtIn) Err() error {
	if err := b.child.Err(); err != nil || b.backend == nil {
		return err
	}
	return b.backend.Err()
}

func (b *builtIn) Stop() {
	if b.child != nil {
		b.kill()
	}
	if b.backend != nil {
		b.backend.Stop()
	}
	_ = os.RemoveAll(b.scratch) // in the system's temporary folder
}
