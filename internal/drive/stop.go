package drive

import (
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// StopRule looks at a run whose rounds are all stored. It returns the conditions that need more of them, and how many
// rounds those are to have when it looks again. The run ends when it returns no condition.
type StopRule func(*store.Run) (open []int, rounds int, err error)

// roundLimit decides, before each round, whether the run goes on.
type roundLimit struct {
	rule   StopRule
	folder *store.Run
	// deadline is zero if the plan has no max_time.
	deadline time.Time
	// perBlock is how long a condition took in the last round, with its share of the servers' start.
	perBlock time.Duration
}

func newRoundLimit(rule StopRule, folder *store.Run) *roundLimit {
	l := &roundLimit{rule: rule, folder: folder}
	if limit := folder.Header.Plan.MaxTime; limit > 0 {
		l.deadline = time.Now().Add(limit)
	}
	return l
}

func (r *Runner) agree(decide func() (bool, error)) (bool, error) {
	if r.Agree == nil {
		return decide()
	}
	return r.Agree(decide)
}

// took notes how long a round with so many conditions lasted.
func (l *roundLimit) took(elapsed time.Duration, conditions int) {
	l.perBlock = elapsed / time.Duration(conditions)
}

// allows reports whether a round is to be measured. It stores in the header the
// rounds that the rule adds, and takes out those for which there is no time.
func (l *roundLimit) allows(round int) (bool, error) {
	header := &l.folder.Header
	if round > header.Plan.Rounds {
		if err := l.addRounds(); err != nil || round > header.Plan.Rounds {
			return false, err
		}
	}
	takes := l.perBlock * time.Duration(len(l.folder.Missing(round)))
	if l.deadline.IsZero() || l.perBlock == 0 || time.Until(l.deadline) >= takes {
		return true, nil
	}
	header.SetRounds(func(condition int) int {
		last := min(header.LastRound(condition), round-1)
		for _, key := range l.folder.Keys {
			if key.Condition == condition {
				last = max(last, key.Round)
			}
		}
		return last
	})
	return false, l.folder.SaveHeader()
}

// addRounds stores in the header the rounds that the rule asks for.
func (l *roundLimit) addRounds() error {
	header := &l.folder.Header
	if l.rule == nil || header.Plan.Rounds >= plan.MaxRounds {
		return nil
	}
	open, rounds, err := l.rule(l.folder)
	if err != nil || len(open) == 0 {
		return err
	}
	rounds = min(rounds, plan.MaxRounds)
	header.SetRounds(func(condition int) int {
		if slices.Contains(open, condition) {
			return rounds
		}
		return header.LastRound(condition)
	})
	return l.folder.SaveHeader()
}
