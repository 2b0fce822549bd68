// Package drive carries out a plan and stores what it measures.
//
// A run is a series of rounds. Each round starts a fresh server for every arm
// and takes those servers through every condition of the plan. One condition in
// one round is a block, which is stored as soon as it has been measured. A block
// has one or more windows. In a window, a group of arms is warmed up and then
// gets the same load at the same time, so noise on the machine hits them alike.
//
// The subpackages do the work inside a window: pace schedules and times the
// operations, traffic does those of scripts and mixes, session joins a client to
// its server, and wire moves and counts the bytes. None of them knows a protocol.
package drive

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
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
	Progress func(Step)
	// Warn, if set, is told before any load of the inputs that a server is likely to refuse.
	Warn func(warnings ...string)
	// Until, if set, adds rounds to those that were planned.
	Until StopRule
	// Stored, if set, is called when a block is safe on disk.
	Stored func(store.Key)

	// Share and Await are for a load that several drivers offer together. Await
	// is called before each measured window and returns the common start.
	Share pace.Share
	Await func(context.Context) (time.Time, error)
	// Longest returns the longest of all drivers' trial calls, so that they agree on the concurrency.
	Longest func(own time.Duration) (time.Duration, error)
	// Agree, if set, is called before each round. It lets one driver decide for all whether the round is measured.
	Agree func(decide func() (bool, error)) (bool, error)

	// ballast is never touched. It raises the heap size at which the driver collects
	// garbage, since each collection would show in the servers' tail latencies.
	ballast []byte
	// memories holds, by arm, what earlier rounds have found out about its server.
	memories map[string]*armMemory
	// starts counts the calls of Start.
	starts int
}

// Step is a block that is about to be measured.
type Step struct {
	Round, Rounds int
	Label         string
	// Takes estimates how long this block runs. Left estimates the rest of the run, this block included.
	Takes, Left time.Duration
}

// Measure adds to a run folder every block that it lacks. The plan is the
// folder's own, with the secrets that the folder does not store.
func (r *Runner) Measure(ctx context.Context, p *plan.Plan, folder *store.Run) error {
	if folder.Header.Survey != nil {
		return r.measureSurvey(ctx, p, folder)
	}
	limit := newRoundLimit(r.Until, folder)
	for round := 1; ; round++ {
		if allowed, err := r.agree(func() (bool, error) { return limit.allows(round) }); !allowed {
			return err
		}
		began, conditions := time.Now(), len(folder.Missing(round))
		if conditions == 0 {
			continue
		}
		servers, err := r.Start(ctx, p, true)
		if err != nil {
			return err
		}
		err = servers.UpdateHeader(folder)
		if err == nil {
			err = servers.measureRound(ctx, folder, round)
		}
		servers.Stop()
		if err != nil {
			return err
		}
		limit.took(time.Since(began), conditions)
	}
}

// measureRound takes the conditions in a new order each round. What one condition
// leaves behind in a server then widens the interval instead of biasing the next.
func (s *Servers) measureRound(ctx context.Context, folder *store.Run, round int) error {
	s.round = round
	order := rand.New(rand.NewPCG(s.plan.Seed, uint64(round))).Perm(len(s.plan.Conditions))
	for _, condition := range order {
		if !slices.Contains(folder.Missing(round), condition) {
			continue
		}
		key := store.Key{Round: round, Condition: condition}
		if s.runner.Progress != nil {
			s.runner.Progress(s.step(folder, key))
		}
		block, err := s.measureBlock(ctx, folder, key)
		if err != nil {
			return err
		}
		if err := folder.Add(block); err != nil {
			return err
		}
		if s.runner.Stored != nil {
			s.runner.Stored(key)
		}
		// An interrupt closes a server's pipes, which ends the server and is not its fault.
		if err := s.Err(); err != nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return nil
}

// windowsOf returns the arms of each window of a condition.
func windowsOf(folder *store.Run, condition int) [][]int {
	p := &folder.Header.Plan
	var able []int
	for arm, cell := range folder.Header.Cells[condition*len(p.Arms):][:len(p.Arms)] {
		if cell.Skip == "" {
			able = append(able, arm)
		}
	}
	return p.Windows(p.Conditions[condition], able)
}

func (s *Servers) measureBlock(ctx context.Context, folder *store.Run, key store.Key) (store.Block, error) {
	// The header has the concurrency that the trial call led to, also when a run is resumed.
	condition, windows := folder.Header.Plan.Conditions[key.Condition], windowsOf(folder, key.Condition)
	condition.Traffic = s.plan.Conditions[key.Condition].Traffic // the header's is without its secrets and inputs
	random := rand.New(rand.NewPCG(s.plan.Seed, uint64(key.Round)<<32|uint64(key.Condition)))
	seed := random.Uint64() // one for all windows, so that every arm gets the same jobs
	random.Shuffle(len(windows), func(i, j int) { windows[i], windows[j] = windows[j], windows[i] })

	block := store.Block{Key: key}
	for number, indexes := range windows {
		if s.plan.Schedule == plan.Sequential {
			if err := clock.Pause(ctx, s.plan.Cooldown); err != nil {
				return block, err
			}
		}
		parts, err := s.Window(ctx, condition, seed, indexes)
		if err != nil {
			return block, err
		}
		for i, part := range parts {
			part.Window = number
			part.Reference = number != ownWindow(s.plan, windows, indexes[i])
			block.Parts = append(block.Parts, part)
		}
	}
	return block, nil
}

// ownWindow returns the window from which an arm's own figures come. Only a baseline
// is in several. If it has a baseline itself, the window that they share is the one.
func ownWindow(p *plan.Plan, windows [][]int, arm int) int {
	baseline, paired := p.BaselineOf(arm)
	holdsArm := func(window []int) bool { return slices.Contains(window, arm) }
	holdsBoth := func(window []int) bool { return holdsArm(window) && slices.Contains(window, baseline) }
	if shared := slices.IndexFunc(windows, holdsBoth); paired && shared >= 0 {
		return shared
	}
	return slices.IndexFunc(windows, holdsArm)
}

func (s *Servers) step(folder *store.Run, key store.Key) Step {
	takes := func(condition int) time.Duration {
		each := s.plan.Conditions[condition].WindowTime() + s.plan.Cooldown
		return time.Duration(len(windowsOf(folder, condition))) * each
	}
	step := Step{Round: key.Round, Rounds: folder.Header.Plan.Rounds, Label: s.plan.Title(key.Condition)}
	step.Takes = takes(key.Condition)
	for condition := range s.plan.Conditions {
		step.Left += time.Duration(max(folder.Header.LastRound(condition)-key.Round, 0)) * takes(condition)
	}
	// This round's servers are warmed with its first block.
	settleTime := s.plan.SettleTime(s.runner.Protocols)
	if !slices.ContainsFunc(s.arms, func(arm liveArm) bool { return arm.warmed }) {
		step.Takes, step.Left = step.Takes+settleTime, step.Left+settleTime
	}
	step.Left += time.Duration(max(step.Rounds-key.Round, 0)) * settleTime
	for _, condition := range folder.Missing(key.Round) {
		step.Left += takes(condition)
	}
	return step
}
