// Package releases reads a run whose arms are the releases of one SDK. Each is judged against the one before, as
// package compare judges any arm against its baseline.
package releases

import (
	"cmp"
	"slices"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/store"
)

// Result is what each release costs. Its JSON form is the output of --format json.
type Result struct {
	Format int `json:"format"`
	// Package is that of the newest release.
	Package string `json:"package"`
	compare.Options
	Complete bool `json:"complete"`
	// Releases are the oldest first.
	Releases []Release `json:"releases"`
	Warnings []string  `json:"warnings"`

	Run *compare.Side `json:"-"`
}

// Release has figures unless it has an Error.
type Release struct {
	Version string  `json:"version"`
	Error   *string `json:"error"`
	// Against is the release that this one is judged against: the last one before it that could be measured.
	Against string `json:"against,omitempty"`
	// Revision is the protocol's. Where it is new, a change is not the SDK's alone.
	Revision    string `json:"revision"`
	NewRevision bool   `json:"new_revision"`
	// Metrics has each metric once, from the first of the Loads in which any release has it.
	Metrics []Figure `json:"metrics"`
	Loads   []Load   `json:"loads"`
}

// Load is a release under one condition, or in one call or step of that.
type Load struct {
	Condition string `json:"condition"`
	// Skip is why the release cannot do it.
	Skip    string   `json:"skip,omitempty"`
	Metrics []Figure `json:"metrics"`

	Subject *compare.Subject `json:"-"`
}

// Figure is one metric under one load.
type Figure struct {
	Metric    analysis.Metric `json:"metric"`
	Condition string          `json:"condition"`
	Value     float64         `json:"value"`
	// Lag says that the value leaves out the job's own length and the waits between polls.
	Lag bool `json:"lag,omitempty"`
	analysis.Bounds
	// Levelled says that the value and its bounds leave out how the machine's speed differed between rounds.
	Levelled bool `json:"levelled,omitempty"`
	// Threshold is the change that counts as a step.
	Threshold compare.Threshold `json:"threshold,omitempty"`
	// Change and Verdict are nil if the release before has no such figure.
	Change  *float64         `json:"change"`
	Verdict *compare.Verdict `json:"verdict"`
	// Weight is the change on a scale that all metrics share.
	Weight float64 `json:"-"`
}

// Of judges a run by the options that it has stored.
func Of(run analysis.Source) (*Result, error) {
	header, _ := run.Contents()
	side, err := compare.NewSide("", run)
	if err != nil {
		return nil, err
	}
	options, err := compare.OptionsOf(header.Gate)
	if err != nil {
		return nil, err
	}
	r := &Result{Format: 1, Options: options.For(side), Complete: side.Complete, Run: side,
		Warnings: []string{}}
	// Each release says where its revision is new.
	r.Warnings = append(r.Warnings, analysis.Warnings(analysis.Filter(side.Findings,
		func(f analysis.Finding) bool { return f.Code != "revisions_differ" && f.Code != "not_polled" }))...)
	changes := map[*compare.Subject][]compare.Change{}
	// Its only errors say that nothing can be compared, as when one release alone was measured.
	if comparison, err := compare.Within(side, options); err == nil {
		for _, path := range comparison.Uncovered {
			r.Warnings = append(r.Warnings, "Not covered: "+path+".")
		}
		for _, pair := range comparison.Cells {
			if changes[pair.After] = pair.Changes; pair.Unfit != "" && pair.Call == "" {
				r.Warnings = append(r.Warnings, pair.Unfit)
			}
		}
	}
	var before Release
	for _, stored := range header.Releases {
		release := r.read(stored, changes)
		if release.Error == nil {
			release.Against = before.Version
			release.NewRevision = before.Version != "" && release.Revision != before.Revision
			before = release
		}
		r.Releases = append(r.Releases, release)
	}
	r.pickMetrics()
	return r, nil
}

func (r *Result) read(stored store.Release, changes map[*compare.Subject][]compare.Change) Release {
	release := Release{Version: stored.Version, Metrics: []Figure{}, Loads: []Load{}}
	if stored.Error != "" {
		release.Error = &stored.Error
	}
	for _, subject := range r.Run.Subjects {
		if subject.Arm.Name != stored.Version || subject.Condition.Untimed && subject.Call != "" {
			continue
		}
		r.Package, release.Revision = subject.Server.SDK, subject.Server.Revision
		load := Load{Condition: subject.Key(), Skip: subject.Skip, Metrics: []Figure{}, Subject: subject}
		beside := analysis.Filter(r.Run.Subjects, func(s *compare.Subject) bool { return s.Key() == load.Condition })
		for _, metric := range analysis.Metrics() {
			if subject.Judged(metric) == nil || !subject.Tells(metric) {
				continue
			}
			figure := Figure{Metric: metric, Condition: load.Condition, Value: *subject.Judged(metric),
				Lag: subject.Lags[metric] != nil, Bounds: subject.Bounds(metric)}
			if value, bounds, ok := withoutDrift(subject, beside, metric); ok {
				figure.Value, figure.Bounds, figure.Levelled = value, bounds, true
			}
			for _, change := range changes[subject] {
				if change.Metric == metric && change.Before != nil && change.Verdict != "" {
					figure.Change, figure.Verdict, figure.Threshold = change.Size, &change.Verdict, change.Threshold
					figure.Weight = change.Weight(*cmp.Or(change.Size, new(0.0)))
				}
			}
			load.Metrics = append(load.Metrics, figure)
		}
		release.Loads = append(release.Loads, load)
	}
	return release
}

// pickMetrics takes a metric from the same load for every release, so that a list of its values is one series.
func (r *Result) pickMetrics() {
	for _, metric := range analysis.Metrics() {
		first := slices.IndexFunc(r.Run.Subjects, func(s *compare.Subject) bool {
			return s.Judged(metric) != nil && s.Tells(metric)
		})
		for i := 0; i < len(r.Releases) && first >= 0; i++ {
			if figure := r.Releases[i].Figure(r.Run.Subjects[first].Key(), metric); figure != nil {
				r.Releases[i].Metrics = append(r.Releases[i].Metrics, *figure)
			}
		}
	}
}

// Figure returns a metric under a load, or nil.
func (r Release) Figure(condition string, metric analysis.Metric) *Figure {
	for _, load := range r.Loads {
		for i, figure := range load.Metrics {
			if figure.Metric == metric && load.Condition == condition {
				return &load.Metrics[i]
			}
		}
	}
	return nil
}

// IsStep reports whether the figure was proved to have moved by more than its threshold. It may be nil.
func (f *Figure) IsStep() bool {
	return f != nil && f.Verdict != nil && (*f.Verdict == compare.Worse || *f.Verdict == compare.Better)
}
