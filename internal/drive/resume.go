package drive

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// Resume returns the plan with which to go on with a stored run, and brings the
// run's header up to date. The plan may be given again for its secrets, which are
// never stored; otherwise given is nil. Either the given plan or the flags may
// ask for more rounds, a precision or a time limit, and change nothing else.
func Resume(folder *store.Run, given *plan.Plan, flags plan.Overrides) (*plan.Plan, error) {
	header := &folder.Header
	p, err := planToResume(header, given, flags)
	if err != nil {
		return nil, plan.Invalid(fmt.Errorf("cannot resume %s: %w", folder.Dir, err))
	}
	if begun := folder.RoundsBegun(); flags.Rounds != "" && p.Rounds < begun && p.Precision.IsZero() {
		return nil, plan.Invalid(fmt.Errorf("%s already has %d rounds, and --rounds is the number in all: "+
			"for %d more, write --rounds %d", folder.Dir, begun, p.Rounds, begun+p.Rounds))
	}
	header.SetRounds(func(condition int) int {
		switch {
		case flags.Rounds == "" && p.Rounds <= header.Rounds():
			return header.LastRound(condition)
		case p.Precision.IsZero():
			return p.Rounds // which may take back rounds that were planned and never begun
		}
		return max(header.LastRound(condition), p.Rounds)
	})
	header.Plan.Precision, header.Plan.MaxTime = p.Precision, p.MaxTime

	const moved = "the run was resumed on another machine, so its rounds are not alike; " +
		"repeat it on one machine before quoting it"
	here, before := ThisMachine(), header.Machine
	if header.Cluster == nil && (here.CPU != before.CPU || here.Cores != before.Cores || here.OS != before.OS) &&
		(!folder.Complete() || !p.Precision.IsZero()) && !slices.Contains(header.Warnings, moved) {
		header.Warnings = append(header.Warnings, moved)
	}
	return p, nil
}

func planToResume(header *store.Header, given *plan.Plan, flags plan.Overrides) (*plan.Plan, error) {
	p := header.Plan
	p.Rounds = header.Rounds()
	if given == nil {
		if err := cmp.Or(p.Restore(), p.Extend(flags)); err != nil {
			return nil, err
		}
	} else {
		p.Rounds, p.Precision = given.Rounds, cmp.Or(given.Precision, p.Precision)
		p.MaxTime = cmp.Or(given.MaxTime, p.MaxTime)
		if !samePlan(p, given.Redacted()) {
			return nil, errors.New("this plan differs from the stored one: give the same plan and flags as then, " +
				"or none")
		}
		p.Arms, p.Conditions = slices.Clone(given.Arms), slices.Clone(p.Conditions)
		for i, c := range given.Conditions {
			p.Conditions[i].Traffic = c.Traffic
		}
	}
	for name, now := range fingerprints(header, &p) {
		if was := header.Fingerprints[name]; was != "" && was != now {
			return nil, fmt.Errorf("%s: a variable or a value that is not stored differs from when the run began, "+
				"so one cell would mix two servers or calls; set it as it was, or start a new run", name)
		}
	}
	for i, arm := range p.Arms {
		// A branch or "latest" may have moved since.
		if commit := header.Servers[i].SDKCommit; arm.SDKRef != "" && commit != "" {
			p.Arms[i].SDKRef = commit
		} else if arm.SourceRef != "" && commit != "" {
			p.Arms[i].SourceRef = commit
		}
		if built := header.Servers[i].SDKVersion; arm.SDK == plan.Latest && built != "" {
			p.Arms[i].SDK = built
		}
	}
	return &p, nil
}

// samePlan overlooks how long a run goes on, and a seed that was drawn.
func samePlan(stored, given plan.Plan) bool {
	given.Rounds, given.Precision, given.MaxTime = stored.Rounds, stored.Precision, stored.MaxTime
	if given.FreshSeed || given.Seed == stored.Seed {
		given.Seed, given.FreshSeed = stored.Seed, stored.FreshSeed
	}
	// The fingerprints tell which arm has another secret, and say so.
	for i := range min(len(given.Arms), len(stored.Arms)) {
		given.Arms[i].Unstored = stored.Arms[i].Unstored
	}
	// A run goes on with the warm-up that it began with, whatever the default is now.
	given.SettleFor = stored.SettleFor
	for i, c := range stored.Conditions {
		if i < len(given.Conditions) && given.Conditions[i].Settle {
			given.Conditions[i].Settle, given.Conditions[i].Warmup = c.Settle, c.Warmup
		}
	}
	was, _ := json.Marshal(stored) // plans always marshal
	is, _ := json.Marshal(given)
	return bytes.Equal(was, is)
}

func fingerprints(header *store.Header, p *plan.Plan) map[string]string {
	return p.Fingerprints(fmt.Sprint(header.Started.UnixNano()))
}
