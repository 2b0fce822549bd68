//go:build !linux

package server

// ShareCore returns nil, since only Linux lets a program choose the cores of another.
func ShareCore() (undo func()) { return nil }
