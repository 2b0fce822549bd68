// Package drive carries out a plan and stores what it measures. It judges nothing.
//
// A run is a series of rounds. Each round starts a fresh server for every arm
// and takes those servers through every condition of the plan. One condition in
// one round is a block, which is stored as soon as it has been measured. A block
// has one or more windows. In a window, a group of arms is warmed up and then
// gets the same load at the same time, so noise on the machine hits them alike.
//
// Runner.Measure is the only loop over rounds. A command that measures something
// else than the plan's windows, or decides when to stop, gives it a Method.
//
// The subpackages do the work inside a window: pace schedules and times the
// operations, traffic does those of scripts and mixes, session joins a client to
// its server, and wire moves and counts the bytes. None of them knows a protocol.
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/pace"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/store"
)

// Runner says where a plan's servers come from and where its progress is reported.
type Runner struct {
	Protocols arms.Set
	Launcher  server.Launcher
	// Progress, if set, is called before each block.
	Progress func(Upcoming)
	// Warn, if set, is told before any load of the inputs that a server is likely to refuse.
	Warn func(warnings ...string)
	// Stored, if set, is called when a block has been added to the run. Its error ends the run.
	Stored func(store.Block) error
	// Throttled, if set, returns the time so far for which a CPU limit has held the driver back.
	Throttled func() time.Duration

	// TapAddress, if set, says where to listen for the bytes behind an arm that is a gateway. The default is loopback.
	TapAddress func(arm int) string

	// The rest is for a load that several drivers offer together.
	Share pace.Share
	// Await is called before each measured window and returns the common start.
	Await func(context.Context) (time.Time, error)
	// Most returns the highest of all drivers' values, so that they agree on what each has seen only a part of.
	Most func(own int64) (int64, error)
	// Agree is called before each round. It lets one driver decide for all whether the round is measured.
	Agree func(decide func() (bool, error)) (bool, error)
}

// Method says how the blocks of a run are measured, and when it ends. The zero
// value measures the plan's windows for the plan's rounds.
type Method struct {
	// Begin readies a round, in place of Round.Start.
	Begin func(context.Context, *Round) error
	// Block measures a condition, in place of Round.Windows. The parts that it returns with an error are stored too.
	Block func(ctx context.Context, round *Round, condition int) ([]store.Part, error)
	// Takes guesses how long Block takes, in place of Round.Takes.
	Takes func(round *Round, condition int) time.Duration
	// Until adds rounds to those that were planned.
	Until StopRule
	// MaxTime replaces the plan's, and ends no run before it has FewestRounds.
	MaxTime      time.Duration
	FewestRounds int
}

// ballastSize raises the heap size at which the driver collects garbage, since
// each collection would show in the servers' tail latencies.
const ballastSize = 16 << 20

// Measure adds to a run every block that it lacks. The plan is the one that the
// folder's header describes, with its secrets. It is never changed: what the run
// finds out goes into the header's Learnt.
func (r *Runner) Measure(ctx context.Context, p *plan.Plan, folder *store.Run, method Method) error {
	defer runtime.KeepAlive(make([]byte, ballastSize))
	if method.Begin == nil {
		method.Begin = func(ctx context.Context, round *Round) error { return round.Start(ctx) }
	}
	if method.Block == nil {
		method.Block = func(ctx context.Context, round *Round, condition int) ([]store.Part, error) {
			return round.Windows(ctx, condition)
		}
	}
	if method.Takes == nil {
		method.Takes = (*Round).Takes
	}
	round := &Round{Runner: r, Plan: p, Folder: folder}
	schedule := newSchedule(round, method)
	for round.Number = 1; ; round.Number++ {
		if allowed, err := r.agree(schedule.allows); !allowed {
			return err
		}
		if len(folder.Missing(round.Number)) == 0 {
			continue
		}
		schedule.begin()
		round.choose("")
		err := method.Begin(ctx, round)
		if err == nil {
			err = round.measureBlocks(ctx, method, schedule)
		}
		if round.Stop(); err != nil {
			return err
		}
		schedule.end()
	}
}

// measureBlocks takes the conditions in a new order each round. What one condition
// leaves behind in a server then widens the interval instead of biasing the next.
func (r *Round) measureBlocks(ctx context.Context, method Method, schedule *schedule) error {
	order := rand.New(rand.NewPCG(r.Plan.Seed, uint64(r.Number))).Perm(len(r.Plan.Conditions))
	// A variant's servers start once. The gate's soaks and then huge messages come last, or the heap that they leave
	// would blur others' memory.
	rank := func(condition int) string {
		c := r.Plan.Conditions[condition]
		return fmt.Sprint(c.Variant, " ", c.Huge(), c.Untimed && c.Soak > 0)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	for _, condition := range order {
		if !slices.Contains(r.Folder.Missing(r.Number), condition) {
			continue
		}
		if step := schedule.step(condition); r.Progress != nil {
			r.Progress(step)
		}
		if err := r.prepare(ctx, condition); err != nil {
			return err
		} else if len(r.Folder.Header.Able(condition)) == 0 {
			continue
		}
		for i := range r.memories {
			r.memories[i].used = r.Folder.Header.Used[r.Plan.Conditions[condition].Scenario]
		}
		parts, err := method.Block(ctx, r, condition)
		if err == nil || len(parts) > 0 {
			key := store.Key{Round: r.Number, Condition: condition}
			err = errors.Join(err, r.store(store.Block{Key: key, Parts: parts}))
		}
		// An interrupt closes a server's pipes, which ends the server and is not its fault.
		if err = cmp.Or(err, ctx.Err(), r.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Round) store(block store.Block) error {
	for i, part := range block.Parts {
		block.Parts[i].UpstreamBytes = r.memories[r.Plan.ArmIndex(part.Arm)].upstreamBytes[block.Condition]
	}
	// A resumed run goes on in its files of inputs where this one has stopped.
	if r.Plan.Conditions[block.Condition].Traffic.HasInputs() {
		if err := r.Folder.SaveHeader(); err != nil {
			return err
		}
	}
	if err := r.Folder.Add(block); err != nil || r.Stored == nil {
		return err
	}
	return r.Stored(block)
}

func (r *Runner) agree(decide func() (bool, error)) (bool, error) {
	if r.Agree == nil {
		return decide()
	}
	return r.Agree(decide)
}

func (r *Runner) throttled() time.Duration {
	if r.Throttled == nil {
		return 0
	}
	return r.Throttled()
}

func (r *Runner) most(own int64) (int64, error) {
	if r.Most == nil {
		return own, nil
	}
	return r.Most(own)
}
