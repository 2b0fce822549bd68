// Package version says what this program was built from.
package version

import (
	"cmp"
	"runtime/debug"
)

// stamp is set by the release script, and when bench builds itself for another system.
var stamp string

// Tool returns the version of bench: a release's, or what Go recorded of the checkout.
func Tool() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(stamp, info.Main.Version, "(devel)")
	}
	return cmp.Or(stamp, "(devel)")
}

// LinkerFlag makes a program that is built from this one's source report this one's version.
func LinkerFlag() string { return "-X wirecost/internal/server/version.stamp=" + Tool() }
