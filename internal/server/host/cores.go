package host

import (
	"os"
	"runtime"
)

// FollowCores gives Go as many threads as the process now has cores. Left to itself it would do so up to a second
// later, in the middle of a window.
func FollowCores() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.SetDefaultGOMAXPROCS()
	}
}
