package analysis

import (
	"errors"
	"fmt"

	"wirecost/internal/plan"
	"wirecost/internal/stats"
	"wirecost/internal/store"
)

// power turns an interval's half-width into the difference that four runs in
// five tell from zero: (1.96 + 0.84) / 1.96.
const power = 1.43

// Calibration says what a machine resolves. Its JSON form is the output of bench calibrate.
type Calibration struct {
	Format   int           `json:"format"`
	Machine  store.Machine `json:"machine"`
	Tool     string        `json:"tool"`
	Schedule plan.Schedule `json:"schedule"`
	Rounds   int           `json:"rounds"`
	Rate     float64       `json:"rate"`
	Serial   bool          `json:"serial"`
	Duration float64       `json:"duration_us"`

	// Baseline is the p50 of the plain server, and Readings are the overheads of its copies.
	Baseline float64   `json:"baseline_p50_us"`
	Readings []Reading `json:"readings"`
	// Resolution is the smallest difference that four such runs in five tell
	// from zero. It is nil with too few rounds.
	Resolution *float64 `json:"resolution_us"`

	store.Calibration

	Warnings []string `json:"warnings"`
}

// Reading is what a known difference was measured as.
type Reading struct {
	Planted  float64   `json:"planted_us"`
	Overhead *Overhead `json:"overhead_us"`
}

// CalibrationOf reads a run that bench calibrate stored.
func CalibrationOf(run Source) (*Calibration, error) {
	s, err := Of(run)
	if err != nil {
		return nil, err
	}
	if err := s.Verdict(); err != nil {
		return nil, fmt.Errorf("this machine cannot hold the calibration's rate: %w", err)
	}
	p, baseline := &s.Header.Plan, s.Cell(0, s.Baseline)
	if !baseline.Clean() {
		return nil, errors.New("the calibration holds no operations")
	}
	c := &Calibration{
		Format: 1, Machine: s.Machine, Schedule: p.Schedule, Rounds: baseline.Rounds, Rate: baseline.Rate,
		Duration: Micros(p.Conditions[0].Duration), Baseline: baseline.Latency.P50, Serial: baseline.Serial,
		Calibration: *s.Header.Calibration, Warnings: s.Warnings, Tool: s.Tool,
	}
	// Paced rounds tell these better than the one window before them.
	if baseline.SendLag != nil {
		c.SendLag, c.DriverCores = baseline.SendLag.P50, 0
		for _, round := range baseline.PerRound {
			c.DriverCores += round.DriverCores / float64(baseline.Rounds)
		}
	}
	var halfWidths []float64
	for _, arm := range p.Arms {
		if cell := s.Cell(0, arm.Name); cell != nil && cell.Overhead != nil {
			c.Readings = append(c.Readings, Reading{Planted: Micros(arm.Handicap), Overhead: cell.Overhead})
			if cell.Overhead.Low != nil {
				halfWidths = append(halfWidths, (*cell.Overhead.High-*cell.Overhead.Low)/2)
			}
		}
	}
	c.Resolution = Known(power * stats.Median(halfWidths))
	return c, nil
}
