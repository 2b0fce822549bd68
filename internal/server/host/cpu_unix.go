//go:build unix

package host

import (
	"syscall"
	"time"
)

// ProcessCPU returns the user and system time that this process has used.
func ProcessCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
