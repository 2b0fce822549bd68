// Package wirecost carries the module's own source, so that an installed bench
// can build a server against another version of its SDK, or itself for another
// system, wherever there is a Go toolchain.
package wirecost

import "embed"

// Source holds all that the module needs to build, but for the files that each other runtime embeds itself.
//
//go:embed go.mod go.sum source.go cmd/bench/*.go
//go:embed arms/*.go arms/*/*.go arms/*/*/*.go arms/*/*/*/*.go
//go:embed runtimes/*.go runtimes/*/*.go
//go:embed workloads/*.go workloads/*.yaml
//go:embed internal/*/*.go internal/*/*/*.go internal/report/page/*.html internal/report/page/*.css
var Source embed.FS
