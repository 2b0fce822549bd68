// Package capacity finds the highest rate that each arm holds. Arms are tried
// one at a time, since an arm at its limit would disturb any other.
package capacity

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
)

// DefaultPlan is searched when the user names none.
const DefaultPlan = "{name: capacity, rounds: 5, duration: 1s, warmup: 200ms, control: false}"

// fewestOperations is the least in a window from which a rate can be judged.
const fewestOperations = 4

// Options bound a search.
type Options struct {
	// P99 limits the latency beyond the job's own length and polling interval.
	P99     time.Duration
	MaxRate float64
	// Progress, if set, is told of each window.
	Progress func(drive.Step)
}

// Find searches every cell in every round. If it is stopped, it returns the rounds that it has with the error.
func Find(ctx context.Context, runner *drive.Runner, original *plan.Plan, options Options) (*Result, error) {
	p := *original
	p.Arms = slices.DeleteFunc(slices.Clone(p.Arms), func(arm plan.Arm) bool { return arm.Control })
	p.MaxWait = min(p.MaxWait, 2*options.P99) // by then the rate is lost, and a long queue only costs time
	f := finder{plan: &p, options: options, result: newResult(&p, options)}
	f.listCells(runner.Protocols)

	var err error
	for round := 1; round <= p.Rounds && err == nil; round++ {
		var servers *drive.Servers
		if servers, err = runner.Start(ctx, &p, round == 1); err == nil {
			err = f.searchRound(ctx, servers, round)
			servers.Stop()
		}
	}
	f.result.finish(f.cells, err == nil)
	return f.result, err
}

type finder struct {
	plan     *plan.Plan
	options  Options
	cells    []*cell
	result   *Result
	searched int
}

// cell is one arm under one condition, whatever its rate.
type cell struct {
	arm       int
	condition plan.Condition
	// ownSlots is set when the plan chose the concurrency, which then stays as the rate rises.
	ownSlots bool
	skipped  bool
	Cell
}

func (f *finder) listCells(protocols arms.Set) {
	var longestRTT time.Duration
	for _, arm := range f.plan.Arms {
		longestRTT = max(longestRTT, arm.RTT)
	}
	var seen []plan.Condition
	for _, condition := range f.plan.Conditions {
		ownSlots := condition.Concurrency != condition.AmpleConcurrency(longestRTT)
		shape := condition
		shape.Rate, shape.Group = 0, 0
		if !ownSlots {
			shape.Concurrency = 0
		}
		if slices.Contains(seen, shape) {
			continue
		}
		seen = append(seen, shape)
		for i, arm := range f.plan.Arms {
			c := &cell{arm: i, condition: condition, ownSlots: ownSlots, Cell: newCell(arm, shape)}
			f.cells = append(f.cells, c)
			f.skip(c, arm.Offer(protocols, condition).Skip)
		}
	}
}

func (f *finder) skip(c *cell, reason string) {
	if reason != "" && !c.skipped {
		c.skipped = true
		f.result.Skipped = append(f.result.Skipped, Skipped{Scenario: c.Scenario, Arm: c.Arm, Mode: c.Mode, Reason: reason})
	}
}

func (f *finder) searchRound(ctx context.Context, servers *drive.Servers, round int) error {
	random := rand.New(rand.NewPCG(f.plan.Seed, uint64(round)))
	for _, index := range random.Perm(len(f.cells)) {
		c := f.cells[index]
		if f.skip(c, servers.Lacks(c.arm, c.Mode)); !c.skipped {
			if err := f.searchCell(ctx, servers, c, round, random); err != nil {
				return err
			}
		}
		f.searched++
	}
	return nil
}

func (f *finder) searchCell(ctx context.Context, servers *drive.Servers, c *cell, round int, random *rand.Rand) error {
	guess, stride := max(c.condition.Rate, 1), 4.0
	if len(c.Rounds) > 0 && c.Rounds[len(c.Rounds)-1].Rate > 0 {
		guess, stride = c.Rounds[len(c.Rounds)-1].Rate, 1.08
	}
	found := Round{Round: round, Limit: MaxRate}
	try := func(rate float64) (probe, error) {
		condition := c.condition
		condition.Rate = rate
		if !c.ownSlots {
			condition.Concurrency = slotsFor(condition, f.plan.Arms[c.arm].RTT)
		}
		f.report(c, round, condition)
		parts, err := servers.Window(ctx, condition, random.Uint64(), []int{c.arm})
		if err != nil {
			return probe{}, err
		}
		return judge(parts[0], condition, c.ownSlots, f.options.P99), servers.Err()
	}
	lowest := min(fewestOperations/c.condition.Duration.Seconds(), f.options.MaxRate)
	rate, err := search(guess, stride, lowest, f.options.MaxRate, func(rate float64) (bool, error) {
		result, err := try(rate)
		if err == nil && result.limit != "" && result.hiccup {
			result, err = try(rate)
		}
		if result.limit == "" {
			found.P99, found.OpsPerCPUSecond = new(float64(result.p99)/1e3), result.opsPerCPU
		} else {
			found.Limit, found.Failure = result.limit, result.firstFailure
		}
		return result.limit == "", err
	})
	if err == nil {
		found.Rate = rate
		c.Rounds = append(c.Rounds, found)
	}
	return err
}

// slotsFor gives a rate ample slots, within the limit on operations in flight and a gibibyte of payloads.
func slotsFor(condition plan.Condition, rtt time.Duration) int {
	return min(condition.AmpleConcurrency(rtt), 100_000, max(1<<30/condition.Payload, 1))
}

// report guesses the time left: a first search takes about ten windows, and a later one five.
func (f *finder) report(c *cell, round int, condition plan.Condition) {
	if f.options.Progress == nil {
		return
	}
	windows := 5*(f.plan.Rounds*len(f.cells)-f.searched) + 5*max(len(f.cells)-f.searched, 0)
	f.options.Progress(drive.Step{
		Round: round, Rounds: f.plan.Rounds,
		Label: fmt.Sprintf("%s %s at %.0f/s", c.Arm, c.Mode, condition.Rate),
		Takes: condition.WindowTime(),
		Left:  time.Duration(windows) * condition.WindowTime(),
	})
}
