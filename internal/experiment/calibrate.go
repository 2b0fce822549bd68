package experiment

import (
	"cmp"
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
	const text = "{name: calibrate, scenarios: [{rate: serial}]}"
	p, _, err := plan.Parse(l.Protocols, "calibrate", []byte(text), overrides)
	if err == nil && (len(p.Conditions) > 1 || p.Conditions[0].Unpaced()) {
		err = plan.Invalid(errors.New("a calibration has one rate, which is serial or a number"))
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

// probeDriver begins a round. Before the first it measures how late Go's own timer and the driver wake, and the
// driver's top rate.
func probeDriver(ctx context.Context, round *drive.Round) error {
	if err := round.Start(ctx); err != nil || round.Number > 1 {
		return err
	}
	lateness, err := sleepLateness(ctx)
	if err != nil {
		return err
	}
	paced := round.Load(0, round.Plan.Seed)
	paced.Serial, paced.Rate, paced.Concurrency = false, cmp.Or(paced.Rate, 100), 16
	paced.Duration = max(500*time.Millisecond, time.Duration(float64(time.Second)/paced.Rate))
	pacing, err := round.Window(ctx, paced, round.Groups(0)[0])
	if err != nil {
		return err
	}
	var lags []time.Duration
	for _, part := range pacing {
		for _, sample := range part.Samples {
			lags = append(lags, sample.SendLag())
		}
	}
	load := paced
	load.Rate = 0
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
		SendLag:        analysis.Micros(stats.Median(lags)),
		DriverCores:    pacing[0].DriverCPU.Seconds() / pacing[0].Elapsed.Seconds(),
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
