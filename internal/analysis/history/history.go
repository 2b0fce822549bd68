// Package history follows each cell through stored runs. A step is whatever
// compare would call worse or better between two runs in a row, so the two
// commands never disagree.
package history

import (
	"errors"
	"fmt"
	"math"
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
}

// Track is one cell over time, under its latest name, less an SDK version that has changed.
type Track struct {
	Condition string  `json:"condition"`
	Arm       string  `json:"arm"`
	Points    []Point `json:"points"`
}

// Point is a cell in one run.
type Point struct {
	// Run is an index into the history's runs.
	Run        int    `json:"run"`
	Arm        string `json:"arm"`
	SDKVersion string `json:"sdk_version"`
	Revision   string `json:"revision"`

	Values analysis.Values `json:"values"`
	// Unsupported names the Values that rest on too few samples.
	Unsupported []analysis.Metric `json:"unsupported,omitempty"`
	// P50Ratio is p50 in proportion to the baseline's.
	P50Ratio *float64 `json:"p50_ratio"`
	// Verdict is against the point before, and empty for the first.
	Verdict compare.Verdict  `json:"verdict,omitempty"`
	Steps   []compare.Change `json:"steps,omitempty"`
}

// Of follows the cells of some runs, which it sorts by their start. Unreadable
// says why others under the same folder were left out.
func Of(dir string, runs []*compare.Side, unreadable []error, options compare.Options) (*History, error) {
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
	h.follow(runs)
	return h, nil
}

func (h *History) follow(runs []*compare.Side) {
	tracks := map[*compare.Subject]*Track{}
	for index, run := range runs {
		h.Runs = append(h.Runs, Entry{
			Dir: run.Dir, Started: run.Header.Started, Plan: run.Header.Plan.Name,
			Baseline: run.Baseline, Complete: run.Complete, Machine: run.Header.Machine,
		})
		cells := analysis.Filter(run.Subjects, func(c *compare.Subject) bool { return c.Measured() && !c.Arm.Control })
		pairs := h.predecessors(run, len(cells), runs[:index], tracks)
		for _, cell := range cells {
			pair, continued := pairs[cell]
			track := tracks[pair.Before]
			if !continued {
				track = &Track{}
				h.Cells = append(h.Cells, track)
			}
			delete(tracks, pair.Before)
			tracks[cell] = track
			track.Condition, track.Arm = cell.Label, cell.Arm.Name
			if continued && track.Points[0].Arm != track.Arm {
				track.Arm = compare.NameWithoutSDK(cell.Arm)
			}
			track.Points = append(track.Points, newPoint(index, cell, pair))
		}
	}
}

// predecessors pairs a run's cells with the ends of tracks. It looks further
// back than one run, since a folder may hold the runs of several plans.
func (h *History) predecessors(
	run *compare.Side, wanted int, earlier []*compare.Side, ends map[*compare.Subject]*Track,
) map[*compare.Subject]compare.Pair {
	pairs := map[*compare.Subject]compare.Pair{}
	for _, older := range slices.Backward(earlier) {
		if len(pairs) == wanted {
			break
		}
		for _, pair := range compare.Pairs(older, run, h.Options) {
			if _, found := pairs[pair.After]; !found && !pair.Control && ends[pair.Before] != nil {
				pairs[pair.After] = pair
			}
		}
	}
	return pairs
}

func newPoint(run int, cell *compare.Subject, pair compare.Pair) Point {
	point := Point{
		Run: run, Arm: cell.Arm.Name, SDKVersion: cell.Server.SDKVersion, Revision: cell.Server.Revision,
		Values: analysis.Values{}, Verdict: pair.Verdict(),
		P50Ratio: analysis.Known(math.Exp(cell.Ratio(analysis.P50).Value)),
	}
	for _, metric := range analysis.Metrics() {
		if point.Values[metric] = cell.Typical(metric); !cell.Support(metric) {
			point.Unsupported = append(point.Unsupported, metric)
		}
	}
	for _, change := range pair.Changes {
		if change.Decides && change.Proved() {
			point.Steps = append(point.Steps, change)
		}
	}
	return point
}
