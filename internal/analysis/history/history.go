// Package history follows each cell through stored runs. A step is whatever
// compare would call worse or better between two runs in a row, so the two
// commands never disagree. Where compare cannot decide, as beside a run of one
// round, the step is looked for from the runs before that one.
package history

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/analysis/compare"
	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// History is every run under a folder. Its JSON form is the output of --format json.
type History struct {
	Format int    `json:"format"`
	Dir    string `json:"dir"`
	compare.Options
	// Runs are the oldest first.
	Runs  []Entry  `json:"runs"`
	Cells []*Track `json:"cells"`
	// Unreadable says why each run that was skipped could not be read.
	Unreadable []string `json:"unreadable"`
}

// Entry names one run.
type Entry struct {
	// Dir is relative to the history's.
	Dir      string        `json:"dir"`
	Started  time.Time     `json:"started"`
	Plan     string        `json:"plan"`
	Baseline string        `json:"baseline"`
	Complete bool          `json:"complete"`
	Machine  store.Machine `json:"machine"`
	// Tool is the version of bench, and Warnings counts those of the run.
	Tool     string        `json:"tool"`
	Warnings int           `json:"warnings"`
	Header   *store.Header `json:"-"`
	// WarningTexts are those that Warnings counts.
	WarningTexts []string `json:"-"`
}

// Track is one cell over time, under its latest name, less an SDK version that has changed.
type Track struct {
	Condition string `json:"condition"`
	Arm       string `json:"arm"`
	// Call names a call of a mix or a step of a script. It is empty for the whole operation.
	Call   string  `json:"call,omitempty"`
	Points []Point `json:"points"`
	// Latest is the cell in its latest run, and Gate holds the metrics that decide there.
	Latest *compare.Subject `json:"-"`
	Gate   compare.Gate     `json:"-"`

	// references are the cell in the runs that its next point may be judged against, the oldest first:
	// the last point that was decided, and a few of those since.
	references []reference
}

// mostLookBack bounds the runs with the same condition in which a cell's track is looked for. It keeps the work for
// one run from growing with the number of runs.
const mostLookBack = 16

// Point is a cell in one run.
type Point struct {
	// Run is an index into the history's runs.
	Run        int    `json:"run"`
	Arm        string `json:"arm"`
	SDKVersion string `json:"sdk_version"`
	SDKCommit  string `json:"sdk_commit,omitempty"`
	SDKDirty   bool   `json:"sdk_dirty,omitempty"`
	// SDK is the version or, for a git checkout, its commit and whether it was clean.
	SDK      string `json:"sdk"`
	Revision string `json:"revision"`

	Values analysis.Values `json:"values"`
	// Unsupported names the Values that rest on too few samples.
	Unsupported []analysis.Metric `json:"unsupported,omitempty"`
	// P50Ratio is p50 in proportion to the baseline's.
	P50Ratio *float64 `json:"p50_ratio"`
	// Lag and LagRatio are set for a long job. They are p50 and P50Ratio without the job's own length.
	Lag      *float64 `json:"p50_lag,omitempty"`
	LagRatio *float64 `json:"p50_lag_ratio,omitempty"`
	// Lags has every time of a long job in that form.
	Lags analysis.Values `json:"-"`
	// Ratios has each time and allocation in proportion to the baseline's, as steps judge them. A baseline has none.
	Ratios analysis.Values `json:"-"`
	// Bounds has the interval of each of the Ratios, and for any other metric that of its lag or its value.
	Bounds map[analysis.Metric]analysis.Bounds `json:"-"`
	// Verdict is empty for the first point. Against is the run that it is against: that of the
	// point before, or an earlier one if that leaves a metric open.
	Against *int            `json:"against,omitempty"`
	Verdict compare.Verdict `json:"verdict,omitempty"`
	Steps   []Step          `json:"steps,omitempty"`
	// Changes are all that led to the Verdict.
	Changes []compare.Change `json:"-"`
	// Open names the deciding metrics that are undecided. Reason is set if more rounds would not decide the point.
	Open   []analysis.Metric `json:"undecided,omitempty"`
	Reason string            `json:"reason,omitempty"`
}

// Of follows the cells of some runs, which it sorts by their start. Unreadable
// says why others under the same folder were left out.
func Of(
	ctx context.Context, dir string, runs []*compare.Side, unreadable []error, options compare.Options,
) (*History, error) {
	h := &History{Format: 1, Dir: dir, Options: options, Cells: []*Track{}, Unreadable: []string{}}
	for _, err := range unreadable {
		if !errors.Is(err, compare.ErrOtherKind) {
			h.Unreadable = append(h.Unreadable, "Skipped: "+err.Error())
		}
	}
	if len(runs) == 0 {
		message := fmt.Sprintf("%s holds no run that can be read: store some with bench run --out %s",
			dir, filepath.Join(dir, "NAME"))
		return nil, plan.Invalid(errors.Join(errors.New(message), errors.Join(unreadable...)))
	}
	slices.SortStableFunc(runs, func(a, b *compare.Side) int { return a.Started.Compare(b.Started) })
	f := follower{History: h, runs: runs, options: options, ends: map[compare.Load][]*Track{}}
	h.Options = options.For(runs[len(runs)-1])
	surveys := analysis.Filter(runs, func(run *compare.Side) bool { return run.Survey != nil })
	for i := 1; i < len(surveys); i++ {
		f.totals = f.totals || surveys[i].HasNewServer(surveys[i-1])
	}
	for index := range runs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.follow(index)
	}
	return h, nil
}

// follower adds one run after another to a history.
type follower struct {
	*History
	runs    []*compare.Side
	options compare.Options
	// totals says that the sum over the servers of a survey is followed too.
	totals bool
	// ends holds the tracks of each condition, with the one that was continued last at the end.
	ends map[compare.Load][]*Track
	// judged holds the pairs of the current run with each older run that it was compared with.
	judged map[int][]compare.Pair
}

func (f *follower) follow(index int) {
	run := f.runs[index]
	f.Runs = append(f.Runs, Entry{
		Dir: run.Dir, Started: run.Header.Started, Plan: run.Header.Plan.Name,
		Baseline: run.Baseline, Complete: run.Complete, Machine: run.Header.Machine,
		Tool: run.Header.Tool, Header: run.Header, Warnings: len(run.RelevantWarnings()),
		WarningTexts: run.RelevantWarnings(),
	})
	f.judged = map[int][]compare.Pair{}
	gate := f.options.For(run).Gate
	for _, cell := range append(slices.Clip(run.Subjects), run.Total()) {
		if !cell.Measured() || cell.Arm.Control || cell.IsTotal() && !f.totals {
			continue
		}
		track, point := f.takeTrack(index, cell), newPoint(index, cell)
		track.Condition, track.Arm, track.Call = cell.Label, cell.Arm.Name, cell.Call
		track.Latest, track.Gate = cell, gate
		if len(track.Points) > 0 && track.Points[0].Arm != track.Arm {
			track.Arm = compare.NameWithoutSDK(cell.Arm)
		}
		open := f.judge(track, &point, cell)
		track.Points = append(track.Points, point)
		track.remember(reference{index, cell, open})
		f.ends[cell.Load] = append(f.ends[cell.Load], track)
	}
}

// pair returns the verdict on a cell of the current run against a reference, or nil if the two are not one cell.
func (f *follower) pair(older reference, index int, cell *compare.Subject) *compare.Pair {
	pairs, known := f.judged[older.run]
	if !known {
		pairs = compare.Pairs(f.runs[older.run], f.runs[index], f.options)
		f.judged[older.run] = pairs
	}
	i := slices.IndexFunc(pairs, func(p compare.Pair) bool {
		return p.Before == older.cell && p.After == cell || p.After.IsTotal() && cell.IsTotal() && older.cell.IsTotal()
	})
	if i >= 0 {
		return &pairs[i]
	}
	return nil
}

// takeTrack returns the track that a cell continues, taken out of ends, or else a new one.
// It looks further back than one run, since a folder may hold the runs of several plans.
func (f *follower) takeTrack(index int, cell *compare.Subject) *Track {
	looked := map[int]bool{}
	for i, track := range slices.Backward(f.ends[cell.Load]) {
		end := track.references[len(track.references)-1]
		if end.run == index {
			continue
		}
		if looked[end.run] = true; len(looked) > mostLookBack {
			break
		}
		if f.pair(end, index, cell) != nil {
			f.ends[cell.Load] = slices.Delete(f.ends[cell.Load], i, i+1)
			return track
		}
	}
	f.Cells = append(f.Cells, &Track{})
	return f.Cells[len(f.Cells)-1]
}

func newPoint(run int, cell *compare.Subject) Point {
	server := cell.Server
	point := Point{
		Run: run, Arm: cell.Arm.Name, SDKVersion: server.SDKVersion, SDKCommit: server.SDKCommit,
		SDKDirty: server.SDKDirty, SDK: server.SDKLabel(), Revision: server.Revision, Values: analysis.Values{},
		P50Ratio: cell.LatencyRatio(), Ratios: analysis.Values{}, Lags: cell.Lags,
		Bounds: map[analysis.Metric]analysis.Bounds{},
	}
	if point.Lag = cell.Lags[analysis.P50]; point.Lag != nil {
		point.LagRatio = cell.InProportion(analysis.P50)
	}
	for _, metric := range analysis.Metrics() {
		if point.Values[metric] = cell.Figure(metric); !cell.Tells(metric) {
			point.Unsupported = append(point.Unsupported, metric)
		} else if metric.Info().Relative && !cell.IsBaseline() {
			point.Ratios[metric], point.Bounds[metric] = cell.InProportion(metric), cell.RatioBounds(metric)
		} else {
			point.Bounds[metric] = cell.Bounds(metric)
		}
	}
	return point
}
