package drive

import (
	"context"
	"math"
	"runtime"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// ballast raises the heap size at which the driver collects garbage, so that a
// window at an ordinary rate passes without a collection. Its pages are never touched.
var ballast []byte

// Window warms up some arms, given as indexes into the plan's, and measures
// them together. It returns one part for each. The seed also names the window.
func (c *Servers) Window(ctx context.Context, condition plan.Condition, seed uint64, indexes []int) ([]store.Part, error) {
	load := pace.Load{Condition: condition, Timeout: c.plan.Timeout, MaxWait: c.plan.MaxWait, Seed: seed, Share: c.runner.Share}
	members := make([]member, len(indexes))
	targets := make([]pace.Target, len(indexes))
	for i, index := range indexes {
		members[i], targets[i] = c.members[index], c.members[index].Target
	}
	if err := c.warmUp(ctx, load, members, targets); err != nil {
		return nil, err
	}

	counted := make([]measure.Counts, len(members))
	used := make([]func() *measure.Usage, len(members))
	for i, m := range members {
		counted[i], used[i] = m.Counts(), m.server.Watch()
	}
	start, err := c.runner.await(ctx)
	if err != nil {
		return nil, err
	}
	driverCPU := host.ProcessCPU()
	record, err := pace.Window(ctx, load, targets, start)
	if err != nil {
		return nil, err
	}
	driverCPU = host.ProcessCPU() - driverCPU

	parts := make([]store.Part, len(members))
	for i, m := range members {
		parts[i] = store.Part{
			Arm:       m.arm.Name,
			Started:   record.Started.UTC(),
			Elapsed:   record.Elapsed,
			DriverCPU: driverCPU,
			Counts:    m.Counts().Minus(counted[i]),
			Setup:     m.Setup,
			Server:    used[i](),
			Examples:  m.examples(record.Targets[i].Failures),
			Samples:   record.Targets[i].Samples,
		}
		if m.server.Process != nil && parts[i].Server == nil {
			parts[i].Warnings = []string{"the server, or a part of it, was lost while it was being measured; look at its output for the cause"}
		}
		if m.Link.Starved() {
			parts[i].Warnings = append(parts[i].Warnings,
				"the driver's machine ran out of ports or file descriptors, so delays and failures here are not the server's; raise ulimit -n or lower the concurrency")
		}
	}
	return parts, nil
}

// warmUp is drained before the measurement starts, so that every byte counted afterwards belongs to a sample.
func (c *Servers) warmUp(ctx context.Context, load pace.Load, members []member, targets []pace.Target) error {
	if ballast == nil {
		ballast = make([]byte, 16<<20)
	}
	for _, m := range members {
		m.Link.SetReuse(load.Connection == plan.Reuse)
	}
	// Collecting comes first, so that the measurement follows the warm-up with warm caches.
	runtime.GC()
	if load.Condition.Warmup > 0 {
		if _, err := pace.Window(ctx, load.Warmup(), targets, time.Time{}); err != nil {
			return err
		}
	}
	if load.Connection == plan.Reuse {
		for _, m := range members {
			// If this fails, so will the operations, and they are counted.
			_ = m.Link.Prime(busyConnections(load.Condition, m.arm), time.Now().Add(trialTime))
		}
	}
	return ctx.Err()
}

// busyConnections is how many connections a condition keeps in use, which the
// warm-up's short jobs would not have opened.
func busyConnections(condition plan.Condition, arm plan.Arm) int {
	if condition.Rate == 0 {
		return condition.Concurrency
	}
	held := arm.RTT
	switch condition.Mode {
	case arms.Blocking, arms.Streaming:
		held += condition.Work + condition.Jitter
	case arms.Polling:
		held += time.Duration(float64(arm.RTT) * float64(condition.Work+condition.Poll) / float64(condition.Poll+arm.RTT))
	}
	busy := int(math.Ceil(condition.Rate*held.Seconds())) + 1
	return min(busy, condition.Concurrency, condition.Operations(condition.Duration))
}

func (m member) examples(failures map[arms.Kind]*arms.Failure) map[string]string {
	const longest = 400
	examples := map[string]string{}
	for kind, failure := range failures {
		// Cut only after scrubbing, or half a secret could stay.
		text := []rune(m.Scrub(failure.Error()))
		if len(text) > longest {
			text = append(text[:longest], '…')
		}
		examples[string(kind)] = string(text)
	}
	return examples
}
