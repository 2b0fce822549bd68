package host

import (
	"fmt"
	"os"
	"strings"
)

// Memory returns a process's resident size and its peak, or zeros on a system
// without Linux's /proc. The peak from getrusage would not do: it cannot be
// reset, and a child starts with its parent's.
func Memory(pid int) (rss, peak int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "VmRSS: %d kB", &rss) // most lines match neither
		_, _ = fmt.Sscanf(line, "VmHWM: %d kB", &peak)
	}
	return rss << 10, peak << 10
}

// ResetPeakMemory sets a process's peak to its present size, where Linux allows it.
func ResetPeakMemory(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
}
