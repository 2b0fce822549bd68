package runtimes

import (
	"cmp"
	"context"
	"io/fs"
	"regexp"

	"wirecost/arms"
)

// Runtime describes one language, and holds all that is particular to it.
type Runtime struct {
	// Name is the word that plans use, and the folder's name.
	Name string
	// Source holds the files that an installation starts from.
	Source fs.FS
	// InBench says that bench itself holds the pinned servers and clients of the official SDKs, and that Source is
	// bench's own. Only another version or library is installed, as a program with one protocol's server alone.
	InBench bool

	// Interpreter or Compiler is the program that must be on the PATH. A compiler is needed only to install.
	Interpreter, Compiler string
	// Oldest is that program's oldest usable version, such as "3.11".
	Oldest string
	// Identify holds the arguments that make it print its version, and then whatever else installed packages
	// depend on, such as its own path.
	Identify []string
	// Variables, if set, returns NAME=VALUE for each variable of the user's that changes what is built. Each set of
	// them gets installations of its own.
	Variables func() []string

	// Libraries and Settings are what the arm keys library and setup choose from.
	Libraries Libraries
	Settings  Settings
	// Version matches a release as the package tool writes it, apart from VersionPrefix.
	Version       *regexp.Regexp
	VersionPrefix string
	// Manifest, if set, is a file that the folder of every checkout has.
	Manifest string

	// Install adds the dependencies to Job.Dir, or builds the program there. The folder is renamed afterwards, so
	// nothing in it may depend on its path.
	Install func(context.Context, Job) error
	// Releases lists the versions of Job.Package that have not been withdrawn, in any order. Pre-releases may be
	// among them. Job.Dir is an empty folder.
	Releases func(context.Context, Job) ([]string, error)
	// Command returns what starts the program that was installed in dir. ClientCommand is nil unless the official
	// clients are a second program. Where each server is one, Command's first word has ProtocolWord for its name.
	Command, ClientCommand func(dir string) []string
	// Lacks gives the reason why this runtime cannot be used in some way, or "".
	Lacks func(arms.Config, arms.Use) string

	// JIT says that the runtime compiles its hot code only after many calls, so its
	// servers are warmed until their latency has settled.
	JIT bool
	// GRPCPort says that gRPC has a port of its own.
	GRPCPort bool
	// Layers sorts the functions of a profile.
	Layers Layers
	// Hook is nil unless a user's server in this language can be profiled.
	Hook *Hook
	// HeapHook, if set, has a user's server tell its live heap in a soak. It must not change the server's speed.
	HeapHook *Hook

	// BaseImage is an example of a container image that has the Interpreter.
	BaseImage string
	// Porter is for an interpreter's installation that holds native code. Any other runs in an image as it is.
	Porter *Porter
}

// ProtocolWord stands for the arm's protocol in a Runtime.Command.
const ProtocolWord = "{{protocol}}"

// Tool returns the program that must be on the PATH to install the servers.
func (r *Runtime) Tool() string { return cmp.Or(r.Interpreter, r.Compiler) }

// Layers holds how the names of each layer's functions start. Server is bench's own code, and Runtime the language's.
type Layers struct{ JSON, SDK, HTTP, Server, Runtime []string }

// Hook is an entry of an environment variable that readies someone else's program for a profile or a soak.
type Hook struct {
	// Separator stands between the variable's entries.
	Variable, Separator string
	// Value is given a folder that holds the runtime's Source, unless that is InBench.
	Value func(dir string) string
	// Suits, if set, picks the commands that get it.
	Suits func(command []string) bool
}

// Job is one installation. Without a Package, it is of the pinned versions of the official SDKs.
type Job struct {
	// Dir is a private folder that holds a copy of the runtime's source.
	Dir string
	// Package is a Library's. It is wanted at a released Version, from the source in Checkout, or else at the version
	// that the runtime pins.
	Package, Version string
	// Checkout is a private copy, which a build may write to.
	Checkout string
	// Pinned comes with a Package, unless the runtime is InBench. It is the finished installation of the pinned
	// versions, which may be copied or referred to, but not changed.
	Pinned string
	// Shared is a folder for what all installations of a runtime may reuse, such as compiled dependencies. It need not
	// exist, and other jobs may be using it.
	Shared string
	// Client says that Runtime.ClientCommand will be used.
	Client bool
	// Arch, if set, asks a Compiler for a static program for Linux on amd64 or arm64, to go into a container image.
	Arch string

	// Progress tells the user what takes time now.
	Progress func(what string)
	// Env holds NAME=VALUE for each variable that Run adds to bench's own.
	Env  []string
	Exec Exec
}

// Exec runs a command in a folder and returns its standard output. An error holds the end of what it printed.
type Exec func(ctx context.Context, dir string, env, command []string) (string, error)

// Run runs a program with Exec. It ends when bench does, with all that it started.
func (j Job) Run(ctx context.Context, dir, program string, args ...string) (string, error) {
	return j.Exec(ctx, dir, j.Env, append([]string{program}, args...))
}
