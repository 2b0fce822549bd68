package drive

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/drive/traffic"
	"wirecost/internal/plan"
	"wirecost/internal/server/host"
	"wirecost/internal/store"
	"wirecost/internal/store/measure"
)

// The warnings that a part can carry.
const (
	serverLost   = "the server, or a part of it, was lost while it was being measured; look at its output for the cause"
	outOfSockets = "the driver's machine ran out of ports or file descriptors, " +
		"so delays and failures here are not the server's; raise ulimit -n or lower the concurrency"
)

// Window warms up some arms, given as indexes into the plan's, and measures
// them together. It returns one part for each.
func (r *Round) Window(ctx context.Context, load pace.Load, indexes []int) ([]store.Part, error) {
	condition := load.Condition
	load.Used = r.usedBy(indexes)
	if err := r.renewForSessions(ctx, condition, indexes); err != nil {
		return nil, err
	}
	group := make([]liveArm, len(indexes))
	targets := make([]pace.Target, len(indexes))
	traffics := make([]*traffic.Arm, len(indexes))
	for i, index := range indexes {
		arm := &r.arms[index]
		traffics[i] = r.newTraffic(ctx, arm, load)
		defer traffics[i].Close()
		if err := traffics[i].Open(ctx, !arm.loaded); err != nil {
			return nil, &ArmError{arm.spec.Name, err}
		}
		arm.loaded = true
	}
	oneCore := condition.Serial && condition.Burst == 0
	r.shareCore(oneCore, indexes)
	// Settling comes after the sessions are open, since its load would hide the memory that they take.
	r.settle(ctx, condition, indexes)
	for i, index := range indexes {
		group[i], targets[i] = r.arms[index], traffics[i].Target()
	}
	r.shareCore(oneCore && condition.Soak == 0, indexes)
	watched := r.soakAndRest(ctx, load, group, targets)
	r.shareCore(oneCore, indexes)
	warm, err := warmUp(ctx, load, group, traffics, targets)
	if err != nil {
		return nil, err
	}

	counted := make([]measure.Counts, len(group))
	for i, arm := range traffics {
		arm.Reset(ctx)
		counted[i] = arm.Counts()
	}
	clientCPU := clientsCPU(group)
	readServers := r.watch()
	var start time.Time
	if r.Await != nil {
		if start, err = r.Await(ctx); err != nil {
			return nil, err
		}
	}
	throttled, coresBefore, driverCPU := r.throttled(), readCores(), host.ProcessCPU()
	record, err := pace.Window(ctx, load, targets, start)
	if err != nil {
		return nil, err
	}
	driverCPU = host.ProcessCPU() - driverCPU
	coresAfter, throttled := readCores(), r.throttled()-throttled
	// The counts come first: they wait until the servers have their callbacks' answers.
	for i, arm := range traffics {
		counted[i] = arm.Counts().Minus(counted[i])
	}
	driverCPU += clientsCPU(group) - clientCPU
	used := readServers()
	machine := r.machineLoad(coresBefore, coresAfter, driverCPU, used, indexes)
	if condition.Traffic.Has(arms.ActionStart) {
		for i, index := range indexes {
			used[index] = traffics[i].Started()
		}
		if machine != nil { // what starts and ends a server cannot be told from other programs
			machine.Others, machine.OthersIncludeServers = 0, true
		}
	}

	parts := make([]store.Part, len(group))
	for i, arm := range group {
		parts[i] = store.Part{
			Arm:             arm.spec.Name,
			Started:         record.Started.UTC(),
			Elapsed:         record.Elapsed,
			DriverCPU:       driverCPU,
			DriverThrottled: throttled,
			DriverStalls:    record.Stalls,
			OneCore:         r.leaveCore != nil,
			Machine:         machine,
			Counts:          counted[i],
			Setup:           arm.Setup,
			Server:          used[indexes[i]],
			Unmetered:       arm.Server.Unmetered(),
			FreshRSS:        arm.freshRSS,
			Settling:        r.settling(indexes[i], condition),
			Held:            watched[i].held,
			Rest:            watched[i].rest,
			Samples:         record.Targets[i].Samples,
		}
		record.Targets[i].CountTokens()
		parts[i].Examples, parts[i].Replies = arm.Evidence(record.Targets[i])
		parts[i].Calls = traffics[i].Calls(ctx, record.Targets[i], counted[i])
		parts[i].SessionMemory = traffics[i].SessionMemory()
		if arm.Server.Process != nil && parts[i].Server == nil && parts[i].Unmetered == "" &&
			!condition.Traffic.Has(arms.ActionStart) {
			parts[i].Warnings = []string{serverLost}
		}
		if traffics[i].Starved() {
			parts[i].Warnings = append(parts[i].Warnings, outOfSockets)
		}
	}
	return parts, cmp.Or(ctx.Err(), r.use(load, indexes, warm, record))
}

// clientsCPU adds up the CPU time of the clients that are processes of their own. It counts as the driver's.
func clientsCPU(group []liveArm) (total time.Duration) {
	for _, arm := range group {
		total += arm.ClientCPU()
	}
	return total
}

// watch starts to measure every server. Those outside a window are included,
// so that what they use while idle is not taken for other programs' CPU time.
func (r *Round) watch() (read func() []*measure.Usage) {
	watches := make([]func() *measure.Usage, len(r.arms))
	for i, arm := range r.arms {
		watches[i] = arm.Server.Watch()
	}
	return func() []*measure.Usage {
		used := make([]*measure.Usage, len(watches))
		for i, watch := range watches {
			used[i] = watch()
		}
		return used
	}
}

// warmUp ends all its operations before it returns, so every byte counted afterwards belongs to a sample.
func warmUp(
	ctx context.Context, load pace.Load, group []liveArm, traffics []*traffic.Arm, targets []pace.Target,
) (warm pace.Record, err error) {
	for _, arm := range group {
		arm.Link.SetReuse(load.Connection == plan.Reuse)
	}
	// Collecting comes first, so that the measurement follows the warm-up with warm caches.
	runtime.GC()
	if load.Condition.Warmup > 0 {
		if warm, err = pace.Window(ctx, load.Warmup(), targets, time.Time{}); err != nil {
			return warm, err
		}
	}
	if load.Connection == plan.Reuse {
		for i, arm := range group {
			traffics[i].Prime(arm.busyConnections(load.Condition), time.Now().Add(trialTime))
		}
	}
	return warm, ctx.Err()
}

// busyConnections is how many connections a condition keeps in use, which the
// warm-up's short jobs would not have opened.
func (arm liveArm) busyConnections(condition plan.Condition) int {
	if condition.Rate == 0 {
		return condition.Concurrency
	}
	rtt := arm.spec.RTT
	held := rtt
	if call := arm.memory.callTime; call > plan.QuickCall && call < trialTime {
		held += call
	}
	switch condition.Mode {
	case arms.Blocking, arms.Streaming:
		held += condition.Work + condition.Jitter
	case arms.Polling:
		polls := float64(condition.Work+condition.Poll) / float64(condition.Poll+rtt)
		held += time.Duration(float64(rtt) * polls)
	}
	held = condition.Traffic.BusyTime(held)
	busy := int(math.Ceil(condition.Rate*held.Seconds())) + 1
	return min(busy, condition.Concurrency, condition.Operations(condition.Duration))
}
