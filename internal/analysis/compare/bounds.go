package compare

import (
	"math"

	"wirecost/internal/analysis"
	"wirecost/internal/plan"
	"wirecost/internal/stats"
)

// ConditionOf returns a subject's condition as it was measured, with any payload that had to shrink.
func (s *Side) ConditionOf(subject *Subject) plan.Condition { return s.Header.Condition(subject.index) }

// Tells reports whether the subject's load and samples let a metric mean what it says.
func (s *Subject) Tells(metric analysis.Metric) bool {
	return s.Support(metric) && (!s.Condition.Untimed || untimed(metric))
}

// Bounds is the interval of what is judged of a metric, from the scatter of the rounds. A figure of all rounds
// together, such as a peak, can lie outside that, so it is stretched to hold the figure.
func (s *Subject) Bounds(metric analysis.Metric) analysis.Bounds {
	if within, has := s.Ranges[metric]; has && within.High > within.Low {
		return analysis.Bounds{Low: &within.Low, High: &within.High}
	}
	return boundsOf(s.Series(metric), s.Judged(metric))
}

// RatioBounds is the interval of InProportion.
func (s *Subject) RatioBounds(metric analysis.Metric) analysis.Bounds {
	return boundsOf(s.Ratios(metric), s.InProportion(metric))
}

// boundsOf works on logarithms where it can, so that no cost gets a bound below zero.
func boundsOf(rounds []float64, figure *float64) analysis.Bounds {
	interval := stats.Estimate(rounds, analysis.Confidence)
	if figure == nil || !interval.Bounded {
		return analysis.Bounds{}
	}
	if logs := stats.Estimate(stats.Logs(rounds), analysis.Confidence); logs.Bounded && interval.StdErr > 0 {
		interval.Low, interval.High = math.Exp(logs.Low), math.Exp(logs.High)
	} else if *figure >= 0 {
		interval.Low = max(interval.Low, 0)
	}
	return analysis.Bounds{Low: new(min(interval.Low, *figure)), High: analysis.Known(max(interval.High, *figure))}
}
