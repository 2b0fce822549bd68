package compare

import (
	"wirecost/internal/analysis"
	"wirecost/internal/store"
)

// Folders compares the arms of one stored run, or the second run with the first.
func Folders(dirs []string, options Options) (*Result, error) {
	var runs []*Run
	for _, dir := range dirs {
		run, err := Open(dir)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	if len(runs) == 1 {
		return Within(runs[0], options)
	}
	return Between(runs[0], runs[1], options)
}

// Open reads a stored run.
func Open(dir string) (*Run, error) {
	stored, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	figures, err := analysis.Of(stored)
	if err != nil {
		return nil, err
	}
	run := newRun(dir, stored.Header)
	run.Complete, run.Warnings = figures.Complete, figures.Warnings
	for _, measured := range figures.Cells {
		baseline := map[int]analysis.Round{}
		if cell := figures.Cell(measured.Condition, figures.Baseline); cell != nil {
			for _, r := range cell.PerRound {
				baseline[r.Round] = r
			}
		}
		cell := run.cell(stored.Header.Plan.Conditions[measured.Condition], measured.Arm)
		for _, r := range measured.PerRound {
			// Latency is paired with the baseline's part in the same window.
			paired := baseline[r.Round]
			if measured.Arm != figures.Baseline {
				paired.P50, paired.P99 = r.BaselineP50, r.BaselineP99
			}
			if cell != nil && r.Offered > 0 {
				cell.rounds = append(cell.rounds, round{own: costsOf(r), baseline: costsOf(paired), offered: r.Offered})
			}
		}
	}
	return run, nil
}

func costsOf(r analysis.Round) costs {
	c := costs{}
	for metric, value := range map[Metric]*float64{
		P50: r.P50, P99: r.P99, Bytes: r.WireBytes, RoundTrips: r.RoundTrips, CPU: r.CPU, Allocs: r.Allocs,
		Failures: known(float64(r.Failed+r.Shed) / float64(r.Offered)),
	} {
		if value != nil {
			c[metric] = *value
		}
	}
	return c
}
