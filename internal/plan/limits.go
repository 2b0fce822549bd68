package plan

import (
	"math"
	"os"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/mem"

	"wirecost/workloads"
)

// MaxRounds is the most rounds in a run.
const MaxRounds = 10_000

const (
	maxSize       = 1 << 20
	maxDepth      = 64
	maxKeyPath    = 1024
	maxEntries    = 30_000
	maxCells      = 10_000
	maxPayload    = 16 << 20
	maxInFlight   = 100_000
	maxSessions   = 10_000
	maxSteps      = 1_000
	maxRepeat     = 10_000
	maxInputs     = 1_000_000
	maxInputsSize = 64 << 20
	maxRate       = 10_000_000
	maxDuration   = workloads.MaxWork

	// sampleBytes is a generous size for an operation's record, which stays in
	// memory until its window ends.
	sampleBytes = 256
	// payloadCopies is how many times its payload an operation in flight may take, in the driver
	// and the server together. Both encode and decode it, A2A returns it twice and copies it into
	// its store, and garbage waits for a collection: two calls of 16 MiB take 951 MiB.
	payloadCopies = 32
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
	// In a container, the machine's memory is not all ours. Without a limit, these files hold "max" or a huge number.
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		content, _ := os.ReadFile(path)
		if limit, ok := parseNumber(string(content)); ok {
			m.memory = min(m.memory, limit)
		}
	}
	return m
}

// slotsThatFit returns the most operations that each of so many arms can have in flight, and at least one.
func (m machine) slotsThatFit(c Condition, arms int) int {
	return int(min(max(m.memory/(payloadCopies*float64(c.largestRequest())*float64(arms)), 1), maxInFlight))
}

// largestRequest is the size of the payload, or of a step's largest input with the payload filled in.
func (c Condition) largestRequest() int {
	largest := c.Payload
	if c.Traffic != nil {
		for _, step := range c.Traffic.Steps {
			own := largestOf(step.Input)
			largest = max(largest, own.with(c.Payload), step.Largest.with(c.Payload))
		}
	}
	return largest
}

// checkMemory refuses a condition whose window of so many arms cannot fit.
func (m machine) checkMemory(c Condition, arms int, source *node) error {
	slots := float64(c.Concurrency)
	if c.Rate > 0 {
		slots = min(slots, math.Ceil(c.Rate*max(c.Duration, c.Warmup).Seconds()))
	}
	slots *= float64(arms)
	if need := slots * float64(c.largestRequest()) * payloadCopies; need > m.memory {
		return errorAt(source.where("payload"), "payload",
			"%s × %.0f operations in flight takes about %s with its copies, "+
				"over the limit of this machine's memory, %s; lower payload or concurrency, or use smaller inputs",
			humanize.IBytes(uint64(c.largestRequest())), slots, humanize.IBytes(uint64(need)),
			humanize.IBytes(uint64(m.memory)))
	}
	if operations := c.Rate * max(c.Duration, c.Warmup).Seconds() * float64(arms); operations*sampleBytes > m.memory {
		return errorAt(source.where("rate"), "rate", "the records of %.0f operations in one window are over the "+
			"limit of this machine's memory, %s; use a shorter duration and more rounds",
			operations, humanize.IBytes(uint64(m.memory)))
	}
	return nil
}
