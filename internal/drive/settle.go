package drive

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// A server that compiles as it runs gets faster over thousands of calls, far more than a warm-up at the plan's rate
// sends. So a fresh server first gets calls one after another, until it has settled: until the last third of them has
// not lowered its latency by much. That is judged once in a run. Later rounds send as many calls as proved to matter.
const (
	// A fall of less than this share, or less than this time, counts as none.
	smallShare = 0.05
	smallTime  = 10 * time.Microsecond
	// timerBlur is half the step of Node's timers. A smaller fall does not show in a job that waits on one.
	timerBlur = 500 * time.Microsecond
	// A batch adds a quarter to the calls so far, and at least smallestBatch.
	smallestBatch = 24
	// A stage has a least number of calls, since a compiler works in steps, with pauses that look like the end.
	// A slow server gets as many as it could take in this time, or in half of its limit.
	patience = 5 * time.Second
	// A server that gains for longer than coldCalls is warmed for each kind of call, and not only for its first.
	coldCalls  = 500
	laterCalls = 240
	// slowTool is the length of a call in which a compiler's gains are lost, and which is likely to cost money.
	slowTool = 100 * time.Millisecond
)

// stage is a kind of call that takes its own path through a server.
type stage struct {
	// scenario is empty for the arm's own call.
	scenario   string
	mode       arms.Mode
	connection plan.Connection
}

func stageOf(c plan.Condition) stage {
	if c.Traffic == nil {
		c.Scenario = ""
	}
	return stage{c.Scenario, c.Mode, c.Connection}
}

// settled is what the first round has found out about one stage of one arm.
type settled struct {
	measure.Settling
	// needed is how many of the calls made the server faster.
	needed int
}

// settle warms the arms of a window that is about to be measured, if the plan says so.
func (r *Round) settle(ctx context.Context, c plan.Condition, indexes []int) {
	for _, arm := range indexes {
		least := r.leastWarmCalls(arm, c)
		if least == 0 || r.memories[arm].callTime > slowTool {
			continue
		}
		first := r.firstStage(arm)
		r.warm(ctx, arm, first, least, r.Plan.SettleLimit(c))
		if known := r.memories[arm].settled[stageOf(first)]; known.needed > coldCalls && !c.Untimed {
			r.warm(ctx, arm, c, laterCalls, max(r.Plan.SettleLimit(c)/3, c.Warmup))
		}
	}
}

// leastWarmCalls is zero unless the arm's server is warmed, or one behind it, which must be as warm as its baseline.
func (r *Round) leastWarmCalls(arm int, c plan.Condition) (least int) {
	for _, link := range r.Plan.Chain(r.Plan.Arms[arm]) {
		if link.Settles(c) {
			least = max(least, link.LeastWarmCalls())
		}
	}
	return least
}

// firstStage is the cheapest way through the code that all of an arm's calls share. It is the same in every round,
// whatever the order of the conditions.
func (r *Round) firstStage(arm int) (first plan.Condition) {
	for i, c := range r.Plan.Conditions {
		if r.Folder.Header.CellsOf(i)[arm].Skip == "" && r.leastWarmCalls(arm, c) > 0 &&
			(first.Mode == "" || first.Traffic != nil && c.Traffic == nil) {
			first = c
		}
	}
	first.Mode, first.Connection, first.Work = arms.Blocking, plan.Reuse, 0
	return first
}

// peers returns an arm with those that must get the same calls, since they may be versions of one server. What a
// server keeps of its warm-up shows in its memory.
func (r *Round) peers(arm int, c plan.Condition) (peers []int) {
	type kind struct {
		protocol string
		server   plan.Server
		rtt      time.Duration
		// A gate's twins are compared only with each other, and their slower clients would use up the others' time.
		twin, slow bool
	}
	kindOf := func(i int) kind {
		spec := r.Plan.Arms[i]
		return kind{spec.Protocol, spec.Server(), spec.RTT, r.Plan.TwinOf(spec) != "",
			r.memories[i].callTime > plan.QuickCall}
	}
	for i, other := range r.arms {
		if i == arm || kindOf(i) == kindOf(arm) && !other.warmed[stageOf(c)] &&
			other.Server.Process != nil && r.memories[i].callTime <= slowTool && r.canDo(i, c) {
			peers = append(peers, i)
		}
	}
	return peers
}

// canDo reports whether an arm takes part in any condition with the same calls as c.
func (r *Round) canDo(arm int, c plan.Condition) bool {
	for i, other := range r.Plan.Conditions {
		plain := stageOf(c) == stage{stageOf(other).scenario, arms.Blocking, plan.Reuse}
		if (plain || stageOf(c) == stageOf(other)) && r.Folder.Header.CellsOf(i)[arm].Skip == "" {
			return true
		}
	}
	return false
}

// warm takes an arm and its peers through a stage, once in a round. If no call succeeds it gives up:
// the measurement that follows will report that.
func (r *Round) warm(ctx context.Context, arm int, c plan.Condition, least int, limit time.Duration) {
	at := stageOf(c)
	if r.arms[arm].warmed[at] {
		return
	}
	peers, load := r.peers(arm, c), pace.Settling(c, min(r.Plan.Timeout, trialTime))
	var targets []pace.Target
	var known int
	for _, i := range peers {
		peer := &r.arms[i]
		peer.warmed[at], peer.loaded = true, true
		peer.Link.SetReuse(c.Connection == plan.Reuse)
		targets, known = append(targets, r.newTraffic(ctx, peer, load).Target()),
			max(known, peer.memory.settled[at].needed)
	}
	batch := func(calls int) []pace.TargetRecord {
		load.Turns, load.Seed = calls, rand.Uint64()
		record, _ := pace.Window(ctx, load, targets, time.Time{}) // an interrupted one has no targets
		return record.Targets
	}
	if known > coldCalls || known == 0 && least > coldCalls {
		r.shareCore(false, nil) // a compiler's threads take half of one core
	}
	if known > 0 {
		batch(known)
		return
	}
	blur := smallTime
	if c.Work > 0 {
		blur = timerBlur
	}
	for i, found := range untilSettled(batch, least, blur, limit) {
		r.memories[peers[i]].settled[at] = found
	}
}

// untilSettled sends batches of calls to some targets until all have settled, and tells how each one ended.
func untilSettled(batch func(calls int) []pace.TargetRecord, least int, blur, limit time.Duration) (all []settled) {
	var curves []curve
	began := time.Now()
	for calls, next := 0, smallestBatch; next > 0; {
		records := batch(next)
		if curves == nil {
			curves, all = make([]curve, len(records)), make([]settled, len(records))
		}
		calls += next
		elapsed, done := time.Since(began), true
		for i, record := range records {
			if !curves[i].add(calls, record.Samples) {
				return nil
			}
			all[i] = curves[i].judge(blur)
			waited := time.Duration(calls)*all[i].After >= min(patience, limit/2)
			all[i].Settled = all[i].Settled && (calls >= least || waited)
			done = done && all[i].Settled
		}
		if len(records) == 0 {
			return nil
		} else if done {
			break
		}
		fit := int((limit*time.Duration(len(records)) - elapsed) / (elapsed/time.Duration(calls) + 1))
		if next = min(max(calls/4, smallestBatch), fit, plan.SettleCalls-calls); next < smallestBatch {
			break
		}
	}
	return all
}

// curve holds a target's best batch so far, after each batch. The best is used
// because a disturbance can only make a batch slower.
type curve []point

type point struct {
	calls int
	best  time.Duration
}

// add notes the tenth percentile of a batch, and reports whether any of its calls succeeded.
func (c *curve) add(calls int, samples []measure.Sample) bool {
	var latencies []time.Duration
	for _, sample := range samples {
		if sample.Outcome == measure.OK {
			latencies = append(latencies, sample.Latency())
		}
	}
	if len(latencies) == 0 {
		return false
	}
	slices.Sort(latencies)
	best := latencies[len(latencies)/10]
	if len(*c) > 0 {
		best = min(best, (*c)[len(*c)-1].best)
	}
	*c = append(*c, point{calls, best})
	return true
}

func (c curve) judge(blur time.Duration) settled {
	last := c[len(c)-1]
	near := func(p point) bool { return p.best-last.best <= max(time.Duration(smallShare*float64(p.best)), blur) }
	found := settled{measure.Settling{Calls: last.calls, After: last.best}, c[slices.IndexFunc(c, near)].calls}
	for _, earlier := range c {
		if 3*earlier.calls <= 2*last.calls {
			found.Before, found.Settled = earlier.best, near(earlier)
		}
	}
	return found
}

// settling returns how a condition's stage went for an arm, or nil if it had none.
// Every condition rests on the first stage too, so that one counts if it did not settle.
func (r *Round) settling(arm int, c plan.Condition) *measure.Settling {
	if !r.Plan.Arms[arm].Settles(c) {
		return nil
	}
	found, warmed := r.memories[arm].settled[stageOf(r.firstStage(arm))]
	if own, has := r.memories[arm].settled[stageOf(c)]; has && found.Settled {
		found = own
	}
	if !warmed {
		return nil
	}
	return &found.Settling
}
