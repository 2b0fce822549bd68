// Package history follows each cell through stored runs. A step is whatever
// compare would call worse or better between two runs in a row, so the two
// commands never disagree.
package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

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
	Runs  []Run    `json:"runs"`
	Cells []*Track `json:"cells"`
	// Unreadable says why each run that was skipped could not be read.
	Unreadable []string `json:"unreadable"`
}

// Run names one run.
type Run struct {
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

	Values map[compare.Metric]*float64 `json:"values"`
	// P50Ratio is p50 in proportion to the baseline's.
	P50Ratio *float64 `json:"p50_ratio"`
	// Verdict is against the point before, and empty for the first.
	Verdict compare.Verdict   `json:"verdict,omitempty"`
	Steps   []compare.Finding `json:"steps,omitempty"`
}

// Read finds the runs at any depth under dir, and skips those that it cannot read.
func Read(ctx context.Context, dir string, options compare.Options) (*History, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, plan.Invalid(err)
	} else if !info.IsDir() {
		return nil, plan.Invalid(fmt.Errorf("%s is a file: name the folder that holds the runs", dir))
	}
	h := &History{Format: 1, Dir: dir, Options: options, Cells: []*Track{}, Unreadable: []string{}}
	var runs []*compare.Run
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == store.HeaderFile {
			var run *compare.Run
			if run, err = compare.Open(filepath.Join(dir, filepath.Dir(path))); err == nil {
				run.Dir = filepath.Dir(path)
				runs = append(runs, run)
			}
		}
		if err != nil {
			h.Unreadable = append(h.Unreadable, "Skipped: "+err.Error())
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		message := fmt.Sprintf("%s holds no run that can be read: store some with bench run --out %s", dir, filepath.Join(dir, "NAME"))
		for _, reason := range h.Unreadable {
			message += "\n" + reason
		}
		return nil, plan.Invalid(errors.New(message))
	}
	slices.SortStableFunc(runs, func(a, b *compare.Run) int { return a.Header.Started.Compare(b.Header.Started) })
	h.follow(runs)
	return h, nil
}

func (h *History) follow(runs []*compare.Run) {
	tracks := map[*compare.Cell]*Track{}
	for index, run := range runs {
		h.Runs = append(h.Runs, Run{
			Dir: run.Dir, Started: run.Header.Started, Plan: run.Header.Plan.Name,
			Baseline: run.Header.Plan.Arms[0].Name, Complete: run.Complete, Machine: run.Header.Machine,
		})
		cells := slices.DeleteFunc(slices.Clone(run.Cells), func(c *compare.Cell) bool { return !c.Measured() || c.Arm.Control })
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
func (h *History) predecessors(run *compare.Run, wanted int, earlier []*compare.Run, ends map[*compare.Cell]*Track) map[*compare.Cell]compare.Pair {
	pairs := map[*compare.Cell]compare.Pair{}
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

func newPoint(run int, cell *compare.Cell, pair compare.Pair) Point {
	point := Point{
		Run: run, Arm: cell.Arm.Name, SDKVersion: cell.Server.SDKVersion, Revision: cell.Server.Revision,
		Values: map[compare.Metric]*float64{}, P50Ratio: cell.Ratio(compare.P50), Verdict: pair.Verdict(),
	}
	for _, metric := range compare.Metrics {
		point.Values[metric] = cell.Typical(metric)
	}
	for _, finding := range pair.Findings {
		if finding.Decides && (finding.Verdict == compare.Worse || finding.Verdict == compare.Better) {
			point.Steps = append(point.Steps, finding)
		}
	}
	return point
}
