package runtimes

import "context"

// Platform is the container image in which an installation is to run. Its system is Linux.
type Platform struct {
	// Arch is amd64 or arm64.
	Arch string
	// Interpreter is the interpreter's path in the image. Version is its version, or "" if the image does not tell.
	Interpreter, Version string
	// Glibc is the minor version of the image's GNU C library. It is zero if the image has musl instead.
	Glibc int
}

// Porter makes an installation fit for another machine, which its native code would not be.
type Porter struct {
	// Port adds the dependencies for a target to Job.Dir, which holds a copy of the runtime's source. They are those
	// of the finished installation in the folder from.
	Port func(ctx context.Context, job Job, from string, target Platform) error
	// Command returns what starts the ported program in dir. Of the image's folders, only scratch can be written.
	Command func(target Platform, dir, scratch string) []string
}
