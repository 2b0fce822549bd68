// Package sdkbuild goes once cmd/bench calls server.Installer.
package sdkbuild

// Target is unused.
type Target struct{}
