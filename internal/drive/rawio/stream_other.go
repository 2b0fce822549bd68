//go:build !linux

package rawio

import "io"

// Wrap returns the stream as it is: only Linux lets a program make its own system calls.
func Wrap(stream io.ReadWriter) io.ReadWriter { return stream }
