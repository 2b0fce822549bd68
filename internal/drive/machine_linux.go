package drive

import (
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
	"golang.org/x/sys/unix"
)

// outsideCPUSet returns a test for the cores that taskset or a container keeps this process from.
func outsideCPUSet() func(cpu.TimesStat) bool {
	var allowed unix.CPUSet
	known := unix.SchedGetaffinity(0, &allowed) == nil
	return func(core cpu.TimesStat) bool {
		number, err := strconv.Atoi(strings.TrimPrefix(core.CPU, "cpu"))
		return known && err == nil && !allowed.IsSet(number)
	}
}
