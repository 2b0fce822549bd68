package runtimes

import (
	"context"

	"wirecost/arms"
)

// Runtime describes one language. Every field but JIT and Porter is required.
type Runtime struct {
	// Name is the word that plans use, and the folder's name.
	Name string
	// Interpreter is the program that must be on the PATH.
	Interpreter string
	// Oldest is the oldest usable version of the interpreter, such as "3.11".
	Oldest string
	// Identify holds the interpreter's arguments that make it print its version, then a space,
	// then whatever else installed packages depend on, such as its own path.
	Identify []string
	// SDKs maps a protocol's name to the package that the arm key sdk replaces.
	SDKs map[string]string
	// Settings are the choices that the arm key setup stands for.
	Settings Settings
	// JIT says that the runtime compiles its hot code only after many calls, so its
	// servers are warmed until their latency has settled.
	JIT bool

	// Install adds the dependencies to Job.Dir. The folder is renamed afterwards,
	// so nothing in it may depend on its path.
	Install func(context.Context, Job) error
	// Latest returns the newest released version of Job.Package. Job.Dir is an empty folder.
	Latest func(context.Context, Job) (string, error)
	// Command returns what starts the program that was installed in dir.
	Command func(dir string) []string
	// Lacks gives the reason why this runtime cannot be used in some way, or "".
	Lacks func(arms.Config, arms.Use) string
	// Porter is nil if an installation holds no native code, and so runs in a container image as it is.
	Porter *Porter
}

// Job is one installation. Without a Package, it is of the pinned versions.
type Job struct {
	// Dir is a private folder that holds a copy of the runtime's source.
	Dir string
	// Package is the SDK to replace, by either a released Version or the source in Checkout.
	Package, Version string
	// Checkout is a private copy, which a build may write to.
	Checkout string
	// Pinned comes with a Package. It is the finished installation of the pinned
	// versions, which may be copied or referred to, but not changed.
	Pinned string
	// Step tells the user what takes time now.
	Step func(what string)
	// Run runs a program in a folder and returns its standard output. An error
	// holds the end of what the program printed.
	Run func(ctx context.Context, dir, program string, args ...string) (string, error)
}
