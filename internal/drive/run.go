// Package drive carries out a plan: for each round it starts fresh servers, takes
// them through every condition and stores each block as soon as it is measured.
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Runner says where a plan's servers come from and who hears of its progress.
type Runner struct {
	Protocols arms.Set
	Launcher  server.Launcher
	// Progress, if set, is called before each block.
	Progress func(Step)
	// Stored, if set, is called when a block is safe on disk.
	Stored func(store.Key)

	// Share and Await are for a load that several drivers offer together. Await
	// is called before each measured window and returns the common start.
	Share pace.Share
	Await func(context.Context) (time.Time, error)
}

// Step is a block that is about to be measured.
type Step struct {
	Round, Rounds int
	Label         string
	// Takes is about how long this block runs, and Left the whole rest, this block included.
	Takes, Left time.Duration
}

func (r *Runner) await(ctx context.Context) (time.Time, error) {
	if r.Await == nil {
		return time.Time{}, nil
	}
	return r.Await(ctx)
}

// Measure adds to a run folder every block that it lacks. The plan is the folder's, with its secrets.
func (r *Runner) Measure(ctx context.Context, p *plan.Plan, folder *store.Run) error {
	trial := true
	for round := 1; round <= p.Rounds; round++ {
		if len(folder.Missing(round)) == 0 {
			continue
		}
		servers, err := r.Start(ctx, p, trial)
		if err != nil {
			return err
		}
		err = servers.describe(folder)
		if err == nil {
			err = servers.measureRound(ctx, folder, round)
		}
		servers.Stop()
		if err != nil {
			return err
		}
		trial = false
	}
	return nil
}

// describe stores what only the running servers can tell, or checks that it still holds.
func (c *Servers) describe(folder *store.Run) error {
	header := &folder.Header
	for i, m := range c.members {
		info := m.Client.Info()
		server := store.Server{Arm: m.arm.Name, Go: m.server.Go, SDKVersion: m.server.SDKVersion, Revision: m.Scrub(info.Revision), Transport: m.transport()}
		if sdk := c.runner.Protocols.Find(m.arm.Protocol).SDK; sdk != nil && m.arm.Server().BuiltIn() {
			server.SDK = sdk.Module
		}
		if before := header.Servers[i]; len(folder.Keys) > 0 && before != server {
			return fmt.Errorf("arm %s: the server was %s and is now %s; one run cannot hold both, so start a new one",
				m.arm.Name, versions(before), versions(server))
		}
		header.Servers[i] = server
		for _, warning := range info.Warnings {
			if warning = fmt.Sprintf("%s: %s", m.arm.Name, m.Scrub(warning)); len(folder.Keys) == 0 && !slices.Contains(header.Warnings, warning) {
				header.Warnings = append(header.Warnings, warning)
			}
		}
	}
	if len(folder.Keys) > 0 {
		return nil
	}
	for i := range header.Cells {
		if cell := &header.Cells[i]; cell.Skip == "" {
			cell.Skip = c.Lacks(i%len(c.members), c.plan.Conditions[cell.Condition].Mode)
		}
	}
	if folder.Complete() {
		return plan.Invalid(errors.New("no server can do any cell of this plan: " + header.Cells[0].Skip))
	}
	return folder.SaveHeader()
}

func versions(server store.Server) string {
	return fmt.Sprintf("%q", slices.DeleteFunc([]string{server.Go, server.SDKVersion, server.Revision, string(server.Transport)}, func(s string) bool { return s == "" }))
}

// measureRound takes the conditions in a new order each round, so that what one
// leaves behind in a server widens the interval instead of biasing the next.
func (c *Servers) measureRound(ctx context.Context, folder *store.Run, round int) error {
	missing := folder.Missing(round)
	for _, condition := range rand.New(rand.NewPCG(c.plan.Seed, uint64(round))).Perm(len(c.plan.Conditions)) {
		if _, found := slices.BinarySearch(missing, condition); !found {
			continue
		}
		key := store.Key{Round: round, Condition: condition}
		if c.runner.Progress != nil {
			c.runner.Progress(c.step(folder, key))
		}
		block, err := c.measureBlock(ctx, key, windowsOf(folder, condition))
		if err != nil {
			return err
		}
		if err := folder.Add(block); err != nil {
			return err
		}
		if c.runner.Stored != nil {
			c.runner.Stored(key)
		}
		// An interrupt closes a server's pipes, which ends the server and is not its fault.
		if err := c.Err(); err != nil || ctx.Err() != nil {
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
	return p.Conditions[condition].Windows(able)
}

func (c *Servers) measureBlock(ctx context.Context, key store.Key, windows [][]int) (store.Block, error) {
	random := rand.New(rand.NewPCG(c.plan.Seed, uint64(key.Round)<<32|uint64(key.Condition)))
	seed := random.Uint64() // one for all windows, so that every arm gets the same jobs
	random.Shuffle(len(windows), func(i, j int) { windows[i], windows[j] = windows[j], windows[i] })

	block := store.Block{Key: key}
	for number, indexes := range windows {
		if c.plan.Schedule == plan.Sequential {
			if err := clock.Pause(ctx, c.plan.Cooldown); err != nil {
				return block, err
			}
		}
		parts, err := c.Window(ctx, c.plan.Conditions[key.Condition], seed, indexes)
		if err != nil {
			return block, err
		}
		for _, part := range parts {
			part.Window = number
			part.Reference = slices.ContainsFunc(block.Parts, func(earlier store.Part) bool { return earlier.Arm == part.Arm })
			block.Parts = append(block.Parts, part)
		}
	}
	return block, nil
}

func (c *Servers) step(folder *store.Run, key store.Key) Step {
	takes := func(condition int) time.Duration {
		return time.Duration(len(windowsOf(folder, condition))) * (c.plan.Conditions[condition].WindowTime() + c.plan.Cooldown)
	}
	step := Step{Round: key.Round, Rounds: c.plan.Rounds, Label: c.plan.Label(key.Condition), Takes: takes(key.Condition)}
	for condition := range c.plan.Conditions {
		step.Left += time.Duration(c.plan.Rounds-key.Round) * takes(condition)
	}
	for _, condition := range folder.Missing(key.Round) {
		step.Left += takes(condition)
	}
	return step
}
