package experiment

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// CapacityPlan is searched when the user names none.
const CapacityPlan = "{name: capacity, rounds: 5, duration: 1s, warmup: 200ms, control: false}"

// DefaultP99 is the limit on p99 when the user sets none, unless a tool is slower than that by itself.
const DefaultP99 = 50 * time.Millisecond

const (
	// fewestOperations is the least in a window from which a rate can be judged.
	fewestOperations = 4
	// usualTries is about how many windows a search takes.
	usualTries = 6
	// A replica's window is lengthened to have replicaOperations, up to longestReplicaWindow.
	replicaOperations    = 100
	longestReplicaWindow = 5 * time.Second
)

// Capacity finds the highest rate that each arm holds, and stores every window that it tried. Arms are tried one at
// a time, since an arm at its limit would disturb any other. A search without a limit on p99 gets the default.
func (l *Lab) Capacity(ctx context.Context, p *plan.Plan, search store.Search, out string) Outcome {
	p, err := searchPlan(*p, &search)
	if err != nil {
		return Outcome{Err: plan.Invalid(err)}
	}
	header := l.header(p)
	header.Search = &search
	folder, err := create(out, header)
	if err != nil {
		return Outcome{Err: err}
	}
	stopped := l.measure(ctx, p, folder, drive.Method{
		Block: finder{}.block,
		Takes: func(_ *drive.Round, condition int) time.Duration {
			return time.Duration(usualTries*len(folder.Header.Able(condition))) * p.Conditions[condition].WindowTime()
		},
	})
	if len(folder.Keys) == 0 {
		return Outcome{Err: stopped}
	}
	result, err := analysis.CapacityOf(folder)
	if err != nil {
		return Outcome{Err: errors.Join(stopped, err)}
	}
	write := func(w io.Writer, format string) error { return report.WriteCapacity(w, format, result) }
	stopped = errors.Join(stopped, l.storePage(folder.Dir, store.ReportFile, "", write))
	return Outcome{write, cmp.Or(stopped, Mark(result.Verdict(), ErrBad))}
}

// searchPlan returns the plan of a search and completes its settings. The plan has
// no control, and one condition for each that differs in more than its rate.
func searchPlan(p plan.Plan, settings *store.Search) (*plan.Plan, error) {
	if !p.Precision.IsZero() || p.MaxTime > 0 {
		return nil, errors.New("a search has no precision or max_time; set its length with --rounds")
	}
	if slices.ContainsFunc(p.Conditions, func(c plan.Condition) bool { return c.Traffic.Has(arms.ActionStart) }) {
		return nil, errors.New("a search would start processes until the machine is full; " +
			"leave start out of the script, or use bench run")
	}
	if slices.ContainsFunc(p.Conditions, func(c plan.Condition) bool { return c.Serial }) {
		return nil, errors.New("a search chooses its own rates, and has no use for rate: serial")
	}
	p.Arms = analysis.Filter(p.Arms, func(arm plan.Arm) bool { return !arm.Control })
	fixedSlots := func(c plan.Condition) bool { return c.DefaultConcurrency == 0 }
	groups := analysis.GroupBy(p.Conditions, func(c plan.Condition) plan.Condition {
		if !fixedSlots(c) {
			c.Concurrency, c.DefaultConcurrency = 0, 0
		}
		c.Rate, c.Group = 0, 0
		return c
	})
	p.Conditions = nil
	for i, alike := range groups {
		if p.Conditions = append(p.Conditions, alike[0]); fixedSlots(alike[0]) {
			settings.FixedSlots = append(settings.FixedSlots, i)
		}
	}
	settings.Cores = runtime.GOMAXPROCS(0)
	return &p, nil
}

// finder holds the rate that each round has found, by condition and arm.
type finder map[[2]int][]float64

// block searches the arms in a new order each round. If it is stopped, it returns the searches that it has finished.
func (f finder) block(ctx context.Context, round *drive.Round, condition int) (parts []store.Part, _ error) {
	header, random := &round.Folder.Header, round.Random(condition)
	if header.Search.P99 == 0 {
		header.Search.P99 = defaultLimit(round)
		if err := round.Folder.SaveHeader(); err != nil {
			return nil, err
		}
	}
	able := header.Able(condition)
	for _, at := range random.Perm(len(able)) {
		tried, err := f.searchCell(ctx, round, condition, able[at], random)
		if err != nil {
			return parts, err
		}
		for _, part := range tried {
			part.Window = len(parts)
			parts = append(parts, part)
		}
	}
	return parts, nil
}

func (f finder) searchCell(
	ctx context.Context, round *drive.Round, condition, arm int, random *rand.Rand,
) (tried []store.Part, err error) {
	header, load := &round.Folder.Header, round.Load(condition, 0)
	load.MaxWait = min(load.MaxWait, 2*header.Search.P99) // By then the rate is lost, and a long queue only costs time.
	cell, guess, stride := [2]int{condition, arm}, max(load.Rate, 1), 4.0
	if earlier := f[cell]; len(earlier) > 0 && earlier[len(earlier)-1] > 0 {
		guess, stride = earlier[len(earlier)-1], 1.08
	}
	try := func(rate float64) (analysis.Probe, error) {
		if load.Rate, load.Seed = rate, random.Uint64(); !slices.Contains(header.Search.FixedSlots, condition) {
			load.Concurrency = load.SlotsFor(1, round.Plan.Arms[arm].RTT, round.CallTime(arm))
		}
		parts, err := round.Window(ctx, load, []int{arm})
		if err != nil {
			return analysis.Probe{}, err
		}
		parts[0].Rate, parts[0].Concurrency = rate, load.Concurrency
		tried = append(tried, parts[0])
		return analysis.ProbeOf(header, condition, parts[0]), round.Err()
	}
	lowest := min(fewestOperations/load.Duration.Seconds(), header.Search.MaxRate)
	found, err := search(guess, stride, lowest, header.Search.MaxRate, func(rate float64) (bool, error) {
		probe, err := try(rate)
		if err == nil && probe.Retry {
			probe, err = try(rate)
		}
		return probe.Limit == "", err
	})
	f[cell] = append(f[cell], found)
	if held := stats.Median(f[cell]); err == nil && header.Search.Target > 0 && held > 0 {
		// An overload leaves a larger heap, so a replica's window has a fresh server, which is warmed as in a run.
		if err := round.Renew(ctx, arm); err != nil {
			return nil, err
		}
		rate := header.Search.Target / float64(analysis.Replicas(header.Search.Target, held))
		enough := time.Duration(replicaOperations * float64(time.Second) / rate)
		load.Settle, load.Duration = true, max(load.Duration, min(enough, longestReplicaWindow))
		if _, err = try(rate); err == nil {
			tried[len(tried)-1].Replica = true
		}
	}
	return tried, err
}

// defaultLimit is DefaultP99. A tool that takes longer than that by itself could
// hold no rate, so it gets twice the time of its trial call.
func defaultLimit(round *drive.Round) time.Duration {
	limit := DefaultP99
	for arm := range round.Plan.Arms {
		// A call that took the whole timeout never ended.
		if call := round.CallTime(arm); call > DefaultP99 && call < round.Plan.Timeout {
			limit = max(limit, (2 * call).Round(2*DefaultP99))
		}
	}
	return limit
}
