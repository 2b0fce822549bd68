// Package capacity finds the highest rate that each arm holds. Arms are tried
// one at a time, since an arm at its limit would disturb any other.
//
// This package chooses the rates and stores every window. Package analysis judges
// each window, both to steer the search and to read the answer from the stored run.
package capacity

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// DefaultPlan is searched when the user names none.
const DefaultPlan = "{name: capacity, rounds: 5, duration: 1s, warmup: 200ms, control: false}"

// DefaultP99 is the limit on p99 when the user sets none, unless a tool is slower than that by itself.
const DefaultP99 = 50 * time.Millisecond

// fewestOperations is the least in a window from which a rate can be judged.
const fewestOperations = 4

// Prepare returns the plan of a search and completes its settings. The plan has
// no control, and one condition for each that differs in more than its rate.
func Prepare(original *plan.Plan, settings *store.Search) *plan.Plan {
	p := *original
	p.Arms = analysis.Filter(p.Arms, func(arm plan.Arm) bool { return !arm.Control })
	fixedSlots := func(c plan.Condition) bool { return c.DefaultConcurrency == 0 }
	withoutRate := func(c plan.Condition) plan.Condition {
		if !fixedSlots(c) {
			c.Concurrency, c.DefaultConcurrency = 0, 0
		}
		c.Rate, c.Group = 0, 0
		return c
	}
	p.Conditions = nil
	for i, alike := range analysis.GroupBy(original.Conditions, withoutRate) {
		if p.Conditions = append(p.Conditions, alike[0]); fixedSlots(alike[0]) {
			settings.FixedSlots = append(settings.FixedSlots, i)
		}
	}
	settings.Cores = runtime.GOMAXPROCS(0)
	return &p
}

// Find searches every cell in every round, and stores each window that it
// tried. The plan and the header's Search come from Prepare. A Search
// without a limit on p99 gets the default.
func Find(ctx context.Context, runner *drive.Runner, p *plan.Plan, folder *store.Run) error {
	f := finder{runner: runner, plan: p, folder: folder, lastRate: map[[2]int]float64{}}
	for round := 1; round <= p.Rounds; round++ {
		servers, err := runner.Start(ctx, p, round == 1)
		if err != nil {
			return err
		}
		search := folder.Header.Search
		if search.P99 == 0 {
			chooseLimit(search, p, servers)
		}
		p.MaxWait = min(p.MaxWait, 2*search.P99) // By then the rate is lost, and a long queue only costs time.
		folder.Header.Plan.MaxWait = p.MaxWait
		if err = servers.UpdateHeader(folder); err == nil {
			err = f.searchRound(ctx, servers, round)
		}
		if servers.Stop(); err != nil {
			return err
		}
	}
	return nil
}

type finder struct {
	runner *drive.Runner
	plan   *plan.Plan
	folder *store.Run
	// lastRate is what the round before found, by condition and arm.
	lastRate map[[2]int]float64
	// searched counts the cells that are done, in all rounds.
	searched int
}

// searchRound takes conditions and arms in a new order each round. If it is
// stopped, it stores the searches that it has finished.
func (f *finder) searchRound(ctx context.Context, servers *drive.Servers, round int) (err error) {
	random := rand.New(rand.NewPCG(f.plan.Seed, uint64(round)))
	for _, condition := range random.Perm(len(f.plan.Conditions)) {
		block := store.Block{Key: store.Key{Round: round, Condition: condition}}
		for _, arm := range random.Perm(len(f.plan.Arms)) {
			if err == nil && f.folder.Header.Cells[condition*len(f.plan.Arms)+arm].Skip == "" {
				err = f.searchCell(ctx, servers, &block, arm, random)
			}
			f.searched++
		}
		if len(block.Parts) > 0 {
			err = errors.Join(err, f.folder.Add(block))
		}
	}
	return err
}

// searchCell adds the windows of one arm's search to a block, if the search ends.
func (f *finder) searchCell(
	ctx context.Context, servers *drive.Servers, block *store.Block, arm int, random *rand.Rand,
) error {
	header, condition, parts := &f.folder.Header, f.plan.Conditions[block.Condition], block.Parts
	cell, guess, stride := [2]int{block.Condition, arm}, max(condition.Rate, 1), 4.0
	if f.lastRate[cell] > 0 {
		guess, stride = f.lastRate[cell], 1.08
	}
	try := func(rate float64) (analysis.Probe, error) {
		if condition.Rate = rate; !slices.Contains(header.Search.FixedSlots, block.Condition) {
			condition.Concurrency = condition.SlotsFor(1, f.plan.Arms[arm].RTT, servers.CallTime(arm))
		}
		f.showProgress(block.Round, arm, condition)
		measured, err := servers.Window(ctx, condition, random.Uint64(), []int{arm})
		if err != nil {
			return analysis.Probe{}, err
		}
		part := measured[0]
		part.Window, part.Rate, part.Concurrency = len(parts), rate, condition.Concurrency
		parts = append(parts, part)
		return analysis.ProbeOf(header, block.Condition, part), servers.Err()
	}
	lowest := min(fewestOperations/condition.Duration.Seconds(), header.Search.MaxRate)
	rate, err := search(guess, stride, lowest, header.Search.MaxRate, func(rate float64) (bool, error) {
		probe, err := try(rate)
		if err == nil && probe.Retry {
			probe, err = try(rate)
		}
		return probe.Limit == "", err
	})
	if err == nil {
		block.Parts, f.lastRate[cell] = parts, rate
	}
	return err
}

// chooseLimit sets the default limit on p99. A tool that takes longer than that
// by itself could hold no rate, so it gets twice the time of its trial call.
func chooseLimit(search *store.Search, p *plan.Plan, servers *drive.Servers) {
	search.P99 = DefaultP99
	for arm := range p.Arms {
		// A call that took the whole timeout never ended.
		if call := servers.CallTime(arm); call > DefaultP99 && call < p.Timeout {
			search.P99 = max(search.P99, (2 * call).Round(2*DefaultP99))
		}
	}
}

// showProgress guesses the time left: a first search takes about ten windows, and a later one five.
func (f *finder) showProgress(round, arm int, condition plan.Condition) {
	if f.runner.Progress == nil {
		return
	}
	cells := len(f.folder.Header.Cells)
	windows := 5*(f.plan.Rounds*cells-f.searched) + 5*max(cells-f.searched, 0)
	f.runner.Progress(drive.Step{
		Round: round, Rounds: f.plan.Rounds,
		Label: fmt.Sprintf("%s %s at %.0f/s", f.plan.Arms[arm].Name, condition.Mode, condition.Rate),
		Takes: condition.WindowTime(),
		Left:  time.Duration(windows) * condition.WindowTime(),
	})
}
