// Package calibrate finds out what this machine can resolve, by measuring
// differences whose true size is known: none, and delays planted on purpose.
// A calibration is an ordinary run of such a plan, and analysis.CalibrationOf
// reads the answer from it.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/drive/clock"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Plan returns the plan of a calibration: the first protocol's server, its
// control, and one more copy for each handicap.
func Plan(protocols arms.Set, handicaps []time.Duration, overrides plan.Overrides) (*plan.Plan, error) {
	overrides.Arms = []string{protocols[0].Name}
	for _, handicap := range handicaps {
		overrides.Arms = append(overrides.Arms, fmt.Sprintf("%s,handicap=%dns", protocols[0].Name, handicap))
	}
	const text = "{name: calibrate, rounds: 10, duration: 3s, warmup: 200ms, scenarios: [{rate: 100}]}"
	p, _, err := plan.Parse(protocols, "calibrate", []byte(text), overrides)
	if err == nil && (len(p.Conditions) > 1 || p.Conditions[0].Rate == 0) {
		err = plan.Invalid(errors.New("a calibration has one paced rate"))
	}
	return p, err
}

// Probe measures what a calibration holds besides its rounds: how late Go's own
// timer wakes, and the driver's top rate. The plan is one from Plan.
func Probe(ctx context.Context, runner *drive.Runner, p *plan.Plan) (*store.Calibration, error) {
	lateness, err := sleepLateness(ctx)
	if err != nil {
		return nil, err
	}
	alone := *p
	alone.Arms = p.Arms[:1]
	servers, err := runner.Start(ctx, &alone, false)
	if err != nil {
		return nil, err
	}
	defer servers.Stop()
	condition := p.Conditions[0]
	condition.Rate, condition.Concurrency, condition.Duration = 0, 16, min(condition.Duration, time.Second)
	parts, err := servers.Window(ctx, condition, p.Seed, []int{0})
	if err != nil {
		return nil, err
	}
	part := parts[0]
	for _, example := range part.Examples {
		return nil, fmt.Errorf("an operation failed at the top rate: %s", example)
	}
	operations := float64(max(len(part.Samples), 1))
	return &store.Calibration{
		SleepLateness: lateness, TopRate: operations / part.Elapsed.Seconds(), TopConcurrency: condition.Concurrency,
		DriverCPUPerOp: analysis.Micros(part.DriverCPU) / operations,
	}, nil
}

// sleepLateness paces with Go's own timer for half a second, as a simpler driver would.
func sleepLateness(ctx context.Context) (float64, error) {
	const ticks, gap = 50, 10 * time.Millisecond
	var late []time.Duration
	for due := time.Now().Add(gap); len(late) < ticks; due = due.Add(gap) {
		if err := clock.Pause(ctx, time.Until(due)); err != nil {
			return 0, err
		}
		late = append(late, time.Since(due))
	}
	return analysis.Micros(stats.Median(late)), nil
}
