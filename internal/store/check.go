package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// The checks in this file refuse what no run of bench writes. A folder that was
// edited or mixed up then gets a message, and never a figure.

func (h *Header) check() error {
	if h.Format < 1 {
		return errors.New("it names no format")
	}
	if err := h.Plan.Check(); err != nil {
		return fmt.Errorf("its plan %w", err)
	}
	arms := h.Plan.Arms
	if len(h.Servers) != len(arms) || len(h.Cells) != len(arms)*len(h.Plan.Conditions) {
		return errors.New("its servers or cells do not match its plan")
	}
	for i, cell := range h.Cells {
		if arm := i % len(arms); cell.Condition != i/len(arms) || cell.Arm != arms[arm].Name ||
			h.Servers[arm].Arm != cell.Arm {
			return fmt.Errorf("its servers or cells do not match its plan at the arm %q", cell.Arm)
		}
	}
	if h.LastRounds != nil && len(h.LastRounds) != len(h.Plan.Conditions) {
		return errors.New("its last_rounds do not match its conditions")
	}
	if h.Rounds() > plan.MaxRounds {
		return fmt.Errorf("it has more than %d rounds", plan.MaxRounds)
	}
	return nil
}

func (m *meters) check(header *Header, key Key) error {
	switch {
	case m.Key != key:
		return errors.New("it holds another round or condition than its name says")
	case !m.Run.IsZero() && !m.Run.Equal(header.Started):
		return errors.New("it belongs to another run, which started at " + m.Run.Format(time.RFC3339))
	}
	for i, part := range m.Parts {
		switch {
		case header.Plan.ArmIndex(part.Arm) < 0:
			return fmt.Errorf("the plan has no arm %q", part.Arm)
		case findPart(m.Parts[:i], part.Arm, part.Window) != nil:
			return fmt.Errorf("it has the arm %q twice in one window", part.Arm)
		case part.Elapsed < 0 || part.DriverCPU < 0 || part.Server != nil && part.Server.CPU < 0 ||
			anyNegative(part.Counts) ||
			slices.ContainsFunc(part.Calls, func(c measure.Call) bool { return c.Counted < 0 }):
			return fmt.Errorf("the arm %q has a time or a count below zero", part.Arm)
		}
	}
	return nil
}

func anyNegative(c measure.Counts) bool {
	return min(c.RoundTrips, c.Events, c.Callbacks, c.Dials,
		c.RequestBodyBytes, c.ResponseBodyBytes, c.SentBytes, c.ReceivedBytes) < 0
}

// longestWindow is far beyond any window, and small enough for sums of times not to overflow.
const longestWindow = 10 * 365 * 24 * time.Hour

func checkSample(s measure.Sample) error {
	times := []time.Duration{s.Due, s.Sent, s.Done, s.Wait, s.FirstEvent, s.Work, s.Untimed()}
	switch {
	case s.Outcome == "" || s.Seq < 0:
		return errors.New("it has no outcome or no place in the order")
	case slices.Max(times) > longestWindow || slices.Min(times) < -longestWindow:
		return errors.New("it has a time that no window lasts")
	case s.Wait < 0 || s.Work < 0 || s.Untimed() < 0 || s.Service() < 0 && s.Outcome == measure.OK:
		return errors.New("it has a latency, a wait or a job's length below zero")
	}
	return nil
}
