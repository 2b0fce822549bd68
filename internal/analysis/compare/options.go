package compare

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"wirecost/internal/analysis"
	"wirecost/internal/store"
)

// Options says what counts as a regression.
type Options struct {
	Threshold Threshold `json:"threshold"`
	// Thresholds replace Threshold for some metrics.
	Thresholds map[analysis.Metric]Threshold `json:"thresholds,omitempty"`
	// Gate may be nil, for the usual metrics of the kind of run and those that have a threshold of their own.
	Gate Gate `json:"gate"`
	// Usual says that the metrics were not named, so that each with an analysis.Harm is held to that.
	Usual bool `json:"-"`
}

// harm returns what a metric is held to by default, or nil if it has only the plain threshold or one of its own.
func (o Options) harm(metric analysis.Metric) *analysis.Harm {
	if _, own := o.Thresholds[metric]; own || !o.Usual {
		return nil
	}
	return metric.Info().Harm
}

// ThresholdOf returns the rise that matters in a metric.
func (o Options) ThresholdOf(metric analysis.Metric) Threshold {
	if own, ok := o.Thresholds[metric]; ok {
		return own
	} else if harm := o.harm(metric); harm != nil {
		return max(o.Threshold, Threshold(harm.Threshold))
	}
	return o.Threshold
}

// SetThreshold reads "5%", or "p99=20%" for one metric.
func (o *Options) SetThreshold(text string) error {
	name, value, forOne := strings.Cut(text, "=")
	if !forOne {
		return o.Threshold.Set(text)
	}
	metric, err := analysis.ParseMetric(name)
	if err != nil {
		return err
	}
	if metric == analysis.Failures {
		return errors.New("failures have no threshold: a new one is always worse")
	}
	var own Threshold
	if err := own.Set(value); err != nil {
		return err
	}
	if o.Thresholds == nil {
		o.Thresholds = map[analysis.Metric]Threshold{}
	}
	o.Thresholds[metric] = own
	return nil
}

// DescribeThresholds writes the thresholds for a sentence, as in "5% (p99: 20%)".
func (o Options) DescribeThresholds() string {
	var own []string
	for _, metric := range analysis.Metrics() {
		_, given := o.Thresholds[metric]
		if given || slices.Contains(o.Gate, metric) && o.ThresholdOf(metric) != o.Threshold {
			own = append(own, metric.Label()+": "+o.ThresholdOf(metric).String())
		}
	}
	if len(own) == 0 {
		return o.Threshold.String()
	}
	return o.Threshold.String() + " (" + strings.Join(own, ", ") + ")"
}

// For fills in a Gate that is nil, to suit the last of some runs.
func (o Options) For(runs ...*Side) Options {
	run := runs[len(runs)-1]
	if o.Gate != nil {
		return o
	}
	o.Gate = slices.Clone(DefaultGate)
	streams := func(s *Subject) bool { return len(s.Series(analysis.FirstEvent)) > 0 }
	switch {
	case run.Header.Survey != nil:
		o.Gate = analysis.Filter(analysis.SurveyGate, func(metric analysis.Metric) bool {
			return metric != analysis.ContextTokens || !slices.ContainsFunc(runs, lacksContextTokens)
		})
	case run.Header.Gate != nil && slices.ContainsFunc(run.Subjects, streams):
		o.Gate = slices.Insert(o.Gate, 1, analysis.FirstEvent)
	}
	if o.Usual = run.Header.Survey == nil; o.Usual {
		o.Gate = append(o.Gate, analysis.Filter(Harms(), func(metric analysis.Metric) bool {
			return slices.ContainsFunc(run.Subjects, func(s *Subject) bool { return s.Figure(metric) != nil })
		})...)
	}
	if !slices.ContainsFunc(run.Subjects, func(s *Subject) bool { return !s.Condition.Untimed }) {
		o.Gate = analysis.Filter(o.Gate, untimed)
	}
	for _, metric := range slices.Sorted(maps.Keys(o.Thresholds)) {
		if !slices.Contains(o.Gate, metric) {
			o.Gate = append(o.Gate, metric)
		}
	}
	return o
}

// ResultsNeeded is the fewest results that a round needs for all the metrics that were asked to decide.
func (o Options) ResultsNeeded() (results int) {
	asked := o.Gate
	if asked == nil {
		asked = slices.Collect(maps.Keys(o.Thresholds))
	}
	for _, metric := range asked {
		results = max(results, metric.Info().Samples)
	}
	return results
}

// Stored returns the options as the run of a gate keeps them.
func (o Options) Stored(firstLook int) *store.Gate {
	stored := &store.Gate{FirstLook: firstLook, Threshold: float64(o.Threshold), Thresholds: map[string]float64{}}
	stored.Usual = o.Usual
	for metric, own := range o.Thresholds {
		stored.Thresholds[string(metric)] = float64(own)
	}
	for _, metric := range o.Gate {
		stored.Metrics = append(stored.Metrics, string(metric))
	}
	return stored
}

// OptionsOf returns the options that the run of a gate was judged by.
func OptionsOf(stored *store.Gate) (Options, error) {
	o := Options{Threshold: Threshold(stored.Threshold), Thresholds: map[analysis.Metric]Threshold{}}
	o.Usual = stored.Usual
	for name, own := range stored.Thresholds {
		metric, err := analysis.ParseMetric(name)
		if err != nil {
			return o, err
		}
		o.Thresholds[metric] = Threshold(own)
	}
	for _, name := range stored.Metrics {
		if err := o.Gate.Add(name); err != nil {
			return o, err
		}
	}
	return o, nil
}
