//go:build !linux

package server

import (
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wirecost/internal/server/host"
)

func adoptOrphans() {}

func readProcess(descendant *process.Process) (reading host.Reading) {
	if times, err := descendant.Times(); err == nil {
		reading.CPU = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if memory, err := descendant.MemoryInfo(); err == nil {
		reading.RSS = int64(memory.RSS)
	}
	return reading
}
