//go:build !linux

package drive

import "github.com/shirou/gopsutil/v4/cpu"

// outsideCPUSet returns a test that keeps every core.
func outsideCPUSet() func(cpu.TimesStat) bool { return func(cpu.TimesStat) bool { return false } }
