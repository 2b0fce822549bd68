package analysis

import (
	"slices"
	"time"

	"wirecost/internal/analysis/units"
	"wirecost/internal/plan"
	"wirecost/internal/store/measure"
)

// earlyTimer is how early a timer that counts whole milliseconds may fire.
const earlyTimer = 2 * time.Millisecond

// skippedWork reports whether a right result came sooner than its job could have ended.
func skippedWork(s measure.Sample, condition plan.Condition) bool {
	if steps := s.Steps(); len(steps) > 0 {
		skipped := func(step measure.Sample) bool { return skippedWork(step, condition) }
		return succeeded(s) && slices.ContainsFunc(steps, skipped)
	}
	if s.Work == 0 {
		// Older runs stored no work time for such a result.
		return succeeded(s) && condition.Work > condition.Jitter && s.Detail == nil && condition.Burst == 0
	}
	return succeeded(s) && s.Service() < max(s.Work/2, s.Work*9/10-earlyTimer)
}

// countSkippedWork returns the samples without the work time of jobs that were
// not done, so that all of their latency counts as result lag.
func (p *part) countSkippedWork(samples []measure.Sample, condition plan.Condition) []measure.Sample {
	for i := range samples {
		if skippedWork(samples[i], condition) {
			if p.skippedWork++; p.skippedWork == 1 {
				samples = slices.Clone(samples)
			}
			samples[i].Work = 0
		}
	}
	return samples
}

func (c *cellData) workSkipped() []Finding {
	return c.counted(c.WorkSkipped, "results came sooner than the job of %s could end, "+
		"so the server did not do the work, and no overhead is given with or against it", units.Micros(c.Work))
}
