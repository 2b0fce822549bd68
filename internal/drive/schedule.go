package drive

import (
	"cmp"
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// StopRule looks at a run whose rounds are all stored. It returns the conditions that need more of them, and how many
// rounds those are to have when it looks again. The run ends when it returns no condition.
type StopRule func(*store.Run) (open []int, rounds int, err error)

// Upcoming is a block that is about to be measured.
type Upcoming struct {
	Round, Rounds int
	Label         string
	// Takes estimates how long this block runs. Left estimates the rest of the run, this block included.
	Takes, Left time.Duration
}

// schedule decides before each round whether the run goes on, and tells how long it has left.
type schedule struct {
	*Round
	method Method
	// deadline is zero if there is no limit on the time.
	deadline time.Time
	// extra is what a round takes beyond the guesses for its blocks, mostly to start and warm its servers.
	// It is a guess too, until a round has been timed.
	extra time.Duration
	timed bool
	// began is when this round began, and guessed the sum of the guesses for its blocks so far.
	began   time.Time
	guessed time.Duration
}

func newSchedule(round *Round, method Method) *schedule {
	s := &schedule{Round: round, method: method, extra: round.Plan.StartTime()}
	if limit := cmp.Or(method.MaxTime, round.Plan.MaxTime); limit > 0 {
		s.deadline = time.Now().Add(limit)
	}
	return s
}

func (s *schedule) begin() { s.began, s.guessed = time.Now(), 0 }
func (s *schedule) end()   { s.extra, s.timed = time.Since(s.began)-s.guessed, true }

// blocksLeft is how long this round's missing blocks should take.
func (s *schedule) blocksLeft() (total time.Duration) {
	for _, condition := range s.Folder.Missing(s.Number) {
		total += s.method.Takes(s.Round, condition)
	}
	return total
}

// step describes the block that is measured next.
func (s *schedule) step(condition int) Upcoming {
	header := &s.Folder.Header
	step := Upcoming{Round: s.Number, Rounds: header.Rounds(), Label: s.Plan.Title(condition)}
	starting := max(s.extra+s.guessed-time.Since(s.began), 0)
	step.Takes = s.method.Takes(s.Round, condition)
	s.guessed += step.Takes
	later := time.Duration(step.Rounds-s.Number) * s.extra
	for other := range s.Plan.Conditions {
		later += time.Duration(max(header.LastRound(other)-s.Number, 0)) * s.method.Takes(s.Round, other)
	}
	step.Left = starting + s.blocksLeft()
	if !s.deadline.IsZero() && s.Number >= s.method.FewestRounds {
		later = min(later, time.Until(s.deadline)-step.Left)
	}
	step.Takes, step.Left = step.Takes+starting, step.Left+max(later, 0)
	return step
}

// allows reports whether the round is to be measured. It stores in the header the
// rounds that the rule adds, and takes out those for which there is no time.
func (s *schedule) allows() (bool, error) {
	header := &s.Folder.Header
	if s.Number > header.Rounds() {
		if err := s.addRounds(); err != nil || s.Number > header.Rounds() {
			return false, err
		}
	}
	if s.deadline.IsZero() || !s.timed || s.Number <= s.method.FewestRounds ||
		time.Until(s.deadline) >= s.extra+s.blocksLeft() {
		return true, nil
	}
	header.SetRounds(func(condition int) int {
		last := min(header.LastRound(condition), s.Number-1)
		for _, key := range s.Folder.Keys {
			if key.Condition == condition {
				last = max(last, key.Round)
			}
		}
		return last
	})
	return false, s.Folder.SaveHeader()
}

// addRounds stores in the header the rounds that the rule asks for.
func (s *schedule) addRounds() error {
	header := &s.Folder.Header
	if s.method.Until == nil || header.Rounds() >= plan.MaxRounds {
		return nil
	}
	open, rounds, err := s.method.Until(s.Folder)
	if err != nil || len(open) == 0 {
		return err
	}
	header.SetRounds(func(condition int) int {
		if slices.Contains(open, condition) {
			return min(rounds, plan.MaxRounds)
		}
		return header.LastRound(condition)
	})
	return s.Folder.SaveHeader()
}
