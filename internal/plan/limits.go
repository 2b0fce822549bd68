package plan

import (
	"math"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/mem"

	"wirecost/workloads"
)

const (
	maxSize     = 1 << 20
	maxDepth    = 64
	maxKeyPath  = 1024
	maxEntries  = 30_000
	maxCells    = 10_000
	maxPayload  = 16 << 20
	maxInFlight = 100_000
	maxRounds   = 10_000
	maxRate     = 10_000_000
	maxDuration = workloads.MaxWork

	// sampleBytes is a generous size for an operation's record, which stays in
	// memory until its window ends.
	sampleBytes = 256
)

// machine is what grouping and the memory limits depend on.
type machine struct {
	cores  int
	memory float64
}

func thisMachine() machine {
	m := machine{cores: runtime.GOMAXPROCS(0), memory: math.Inf(1)}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.memory = float64(memory.Total)
	}
	return m
}

// checkMemory refuses a condition whose window of so many arms cannot fit.
func (m machine) checkMemory(c Condition, arms int, source *node) error {
	slots := float64(c.Concurrency)
	if c.Rate > 0 {
		slots = min(slots, math.Ceil(c.Rate*max(c.Duration, c.Warmup).Seconds()))
	}
	slots *= float64(arms)
	if need := slots * float64(c.Payload); need > m.memory {
		return errorAt(source.where("payload"), "payload", "%s × %.0f operations in flight is %s, "+
			"over the limit of this machine's memory, %s; lower payload or concurrency",
			FormatSize(c.Payload), slots, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(m.memory)))
	}
	if operations := c.Rate * max(c.Duration, c.Warmup).Seconds() * float64(arms); operations*sampleBytes > m.memory {
		return errorAt(source.where("rate"), "rate", "the records of %.0f operations in one window are over the "+
			"limit of this machine's memory, %s; use a shorter duration and more rounds",
			operations, humanize.IBytes(uint64(m.memory)))
	}
	return nil
}
