// Package calibrate finds out what this machine can resolve, by measuring
// differences whose true size is known: none, and delays planted on purpose.
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/drive"
	"wirecost/internal/drive/clock"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// power turns an interval's half-width into the difference that four runs in
// five tell from zero: (1.96 + 0.84) / 1.96.
const power = 1.43

// Result is a calibration, and the command's JSON. Times are in microseconds.
type Result struct {
	Format   int           `json:"format"`
	Machine  store.Machine `json:"machine"`
	Schedule plan.Schedule `json:"schedule"`
	Rounds   int           `json:"rounds"`
	Rate     float64       `json:"rate"`
	Duration float64       `json:"duration_us"`

	// Baseline is the p50 of the first server, and Readings the others' overheads.
	Baseline float64   `json:"baseline_p50_us"`
	Readings []Reading `json:"readings"`
	// Resolution is the smallest difference that four such runs in five tell
	// from zero. It is nil with too few rounds.
	Resolution *float64 `json:"resolution_us"`

	// SendLag is the driver's lateness at p50, and SleepLateness that of time.Sleep.
	SendLag       float64 `json:"send_lag_us"`
	SleepLateness float64 `json:"sleep_lateness_us"`
	// DriverCores is the driver's CPU use while it paced all the servers.
	DriverCores float64 `json:"driver_cores"`
	// TopRate is unpaced, with TopConcurrency in flight on one server.
	TopRate        float64 `json:"top_rate"`
	TopConcurrency int     `json:"top_concurrency"`
	DriverCPUPerOp float64 `json:"driver_cpu_us_per_op"`

	Warnings []string `json:"warnings"`
}

// Reading is what a known difference was measured as.
type Reading struct {
	Planted  float64            `json:"planted_us"`
	Overhead *analysis.Overhead `json:"overhead_us"`
}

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

// Measure calibrates with a plan from Plan.
func Measure(ctx context.Context, runner *drive.Runner, p *plan.Plan) (*Result, error) {
	paced, err := summarise(ctx, runner, p)
	if err != nil {
		return nil, err
	}
	if err := paced.Verdict(); err != nil {
		return nil, fmt.Errorf("this machine cannot hold the calibration's rate: %w", err)
	}
	condition := p.Conditions[0]
	result := &Result{
		Format: 1, Machine: paced.Machine, Schedule: p.Schedule, Rounds: p.Rounds,
		Rate: condition.Rate, Duration: analysis.Micros(condition.Duration), Warnings: paced.Warnings,
	}
	result.read(p, paced)
	if result.SleepLateness, err = sleepLateness(ctx); err != nil {
		return nil, err
	}
	return result, result.findTopRate(ctx, runner, p)
}

func summarise(ctx context.Context, runner *drive.Runner, p *plan.Plan) (*analysis.Summary, error) {
	dir, err := os.MkdirTemp("", "wirecost-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	folder, err := store.Create(dir, drive.NewHeader(runner.Protocols, p, nil))
	if err != nil {
		return nil, err
	}
	if err := runner.Measure(ctx, p, folder); err != nil {
		return nil, err
	}
	return analysis.Of(folder)
}

func (r *Result) read(p *plan.Plan, paced *analysis.Summary) {
	baseline := paced.Cell(0, p.Arms[0].Name)
	r.Baseline, r.SendLag = baseline.Latency.P50, baseline.SendLag.P50
	for _, round := range baseline.PerRound {
		r.DriverCores += round.DriverCores / float64(len(baseline.PerRound))
	}
	var halfWidths []float64
	for _, arm := range p.Arms[1:] {
		overhead := paced.Cell(0, arm.Name).Overhead
		r.Readings = append(r.Readings, Reading{Planted: analysis.Micros(arm.Handicap), Overhead: overhead})
		if overhead.Low != nil {
			halfWidths = append(halfWidths, (*overhead.High-*overhead.Low)/2)
		}
	}
	if len(halfWidths) > 0 {
		r.Resolution = new(power * stats.Median(halfWidths))
	}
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

func (r *Result) findTopRate(ctx context.Context, runner *drive.Runner, p *plan.Plan) error {
	alone := *p
	alone.Arms = p.Arms[:1]
	servers, err := runner.Start(ctx, &alone, false)
	if err != nil {
		return err
	}
	defer servers.Stop()
	condition := p.Conditions[0]
	condition.Rate, condition.Concurrency, condition.Duration = 0, 16, min(condition.Duration, time.Second)
	parts, err := servers.Window(ctx, condition, p.Seed, []int{0})
	if err != nil {
		return err
	}
	part := parts[0]
	for _, example := range part.Examples {
		return fmt.Errorf("an operation failed at the top rate: %s", example)
	}
	operations := float64(max(len(part.Samples), 1))
	r.TopRate, r.TopConcurrency = operations/part.Elapsed.Seconds(), condition.Concurrency
	r.DriverCPUPerOp = analysis.Micros(part.DriverCPU) / operations
	return nil
}
