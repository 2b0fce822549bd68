package experiment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/drive/clock"
	"wirecost/internal/plan"
	"wirecost/internal/report"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// Calibrate finds out what this machine can resolve, by measuring differences whose true size is known: none, and
// delays planted on purpose. Its plan has the first protocol's server, its control, and a copy for each handicap.
func (l *Lab) Calibrate(ctx context.Context, handicaps []time.Duration, overrides plan.Overrides, out string) Outcome {
	overrides.Arms = []string{l.Protocols[0].Name}
	for _, handicap := range handicaps {
		overrides.Arms = append(overrides.Arms, fmt.Sprintf("%s,handicap=%dns", l.Protocols[0].Name, handicap))
	}
	const text = "{name: calibrate, rounds: 10, duration: 3s, warmup: 200ms, scenarios: [{rate: 100}]}"
	p, _, err := plan.Parse(l.Protocols, "calibrate", []byte(text), overrides)
	if err == nil && (len(p.Conditions) > 1 || p.Conditions[0].Rate == 0) {
		err = plan.Invalid(errors.New("a calibration has one paced rate"))
	}
	if err != nil {
		return Outcome{Err: err}
	}
	folder, err := create(out, l.header(p))
	if err == nil {
		err = l.measure(ctx, p, folder, drive.Method{Begin: probeDriver})
	}
	if err != nil {
		return Outcome{Err: err}
	}
	result, err := analysis.CalibrationOf(folder)
	if err != nil {
		return Outcome{Err: err}
	}
	write := func(w io.Writer, format string) error { return report.WriteCalibration(w, format, result) }
	return Outcome{write, l.storePage(folder.Dir, store.ReportFile, "", write)}
}

// probeDriver begins a round. Before the first it measures how late Go's own timer wakes, and the driver's top rate.
func probeDriver(ctx context.Context, round *drive.Round) error {
	if err := round.Start(ctx); err != nil || round.Number > 1 {
		return err
	}
	lateness, err := sleepLateness(ctx)
	if err != nil {
		return err
	}
	load := round.Load(0, round.Plan.Seed)
	load.Rate, load.Concurrency, load.Duration = 0, 16, min(load.Duration, time.Second)
	parts, err := round.Window(ctx, load, []int{0})
	if err != nil {
		return err
	}
	part := parts[0]
	for _, example := range part.Examples {
		return fmt.Errorf("an operation failed at the top rate: %s", example)
	}
	operations := float64(max(len(part.Samples), 1))
	round.Folder.Header.Calibration = &store.Calibration{
		SleepLateness: lateness, TopRate: operations / part.Elapsed.Seconds(), TopConcurrency: load.Concurrency,
		DriverCPUPerOp: analysis.Micros(part.DriverCPU) / operations,
	}
	return round.Start(ctx) // or the baseline would be warmer than its copies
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
