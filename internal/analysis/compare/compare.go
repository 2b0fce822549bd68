// Package compare says whether a cost went up, in a way that CI can trust. It
// has three answers and never rounds the third to one of the others: worse, no
// worse than the threshold, or not known from these rounds.
//
// A Comparison sets cells side by side in Pairs: an arm and its baseline in one
// run (Within), or a cell and the same cell in an older run (Between). Each Pair
// has a Change for each metric that analysis declares, and rule.go turns its
// interval into a verdict. A gate asks Open where it needs more rounds.
package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wirecost/internal/analysis"
	"wirecost/internal/store"
)

// Comparison is the verdict on one or two runs. Its JSON form is the output of --format json.
type Comparison struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	Options
	// Runs holds one folder, or the older and the newer.
	Runs     []string `json:"runs"`
	Baseline string   `json:"baseline"`
	// RoundsNeeded is about how many rounds would decide, or zero.
	RoundsNeeded int    `json:"rounds_needed,omitempty"`
	Cells        []Pair `json:"cells"`
	// Gaps are what should have been compared and could not be. A result with one never passes.
	Gaps []string `json:"gaps"`
	// Skipped names the cells that had nothing to be compared with.
	Skipped []string `json:"skipped"`
	// Uncovered names the paths of a gate's plan that its verdict says nothing about.
	Uncovered []string `json:"uncovered,omitempty"`
	// Differences are in machine, plan, SDK or protocol revision.
	Differences []string `json:"differences"`
	Warnings    []string `json:"warnings"`

	// Caveats are what the answer must mention beside the verdict.
	Caveats []string `json:"caveats"`
	// SDKs names the SDK of each arm that has one.
	SDKs []SDK `json:"sdks"`
	// Origins says where and by which bench each of the Runs was measured.
	Origins []Origin `json:"origins"`
	// Gated says that the comparison is of the run of a gate, which chose its own rounds.
	Gated bool `json:"-"`
	// Baselines are those of the newest run.
	Baselines []string `json:"-"`

	decidingOnly bool
	// lacksFigure says that a server's processes could not be read for a metric that decides.
	lacksFigure bool
	// rules holds the rule for the changes that decide, and the one for those that are only shown.
	rules map[bool]*rule
}

// Origin is where a run came from.
type Origin struct {
	Started time.Time     `json:"started"`
	Tool    string        `json:"tool"`
	Machine store.Machine `json:"machine"`
	Header  *store.Header `json:"-"`
	// FewestRounds and MostRounds are those that its cells have.
	FewestRounds, MostRounds int `json:"-"`
}

// OriginOf reads a run's origin from its header, which does not tell its rounds.
func OriginOf(header *store.Header) Origin {
	return Origin{Started: header.Started, Tool: header.Tool, Machine: header.Machine, Header: header}
}

// SDK is what an arm's server was built on.
type SDK struct {
	Run string `json:"run"`
	Arm string `json:"arm"`
	// Version is a release or, for a git checkout, its commit and whether it was clean.
	Version string `json:"version"`
}

// Pair is a cell judged against another: the baseline's, or its own in an older run.
type Pair struct {
	Condition string `json:"condition"`
	Arm       string `json:"arm"`
	Against   string `json:"against"`
	// Call names a call of a mix or a step of a script. It is empty for the whole operation.
	Call    string   `json:"call,omitempty"`
	Control bool     `json:"control,omitempty"`
	Changes []Change `json:"metrics"`

	Before *Subject `json:"-"`
	After  *Subject `json:"-"`
	// Unfit says why the pair cannot pass, whatever its changes say. It is empty if it can.
	Unfit string `json:"-"`
	// drift is how far the baseline's own cost moved between two runs, as a ratio. It is zero within one run.
	drift float64
	// otherSetup says that the older side ran with the default settings of an older bench.
	otherSetup bool
}

func newComparison(options Options, runs ...*Side) *Comparison {
	newest := runs[len(runs)-1]
	r := &Comparison{
		Format: 1, Options: options.For(runs...), Baseline: newest.Baseline, Baselines: newest.Baselines,
		Gaps: []string{}, Skipped: []string{}, Differences: []string{}, Warnings: []string{},
		Caveats: []string{}, SDKs: []SDK{}, Gated: len(runs) == 1 && newest.gated,
	}
	var stopping rule
	for _, run := range runs {
		r.Runs = append(r.Runs, run.Dir)
		origin := OriginOf(run.Header)
		origin.FewestRounds, origin.MostRounds = run.StoredRounds()
		r.Origins = append(r.Origins, origin)
		stopping.anytime = stopping.anytime || !run.Header.Plan.Precision.IsZero()
		if gate := run.Header.Gate; gate != nil {
			stopping.firstLook = gate.FirstLook
		}
		for i, server := range run.Servers {
			if version := server.SDKLabel(); version != "" && !run.Header.Plan.Arms[i].Control {
				r.SDKs = append(r.SDKs, SDK{run.Dir, server.Arm, version})
			}
		}
		if !run.Complete {
			r.gap("The run in %s is incomplete; finish it with bench run --resume.", run.Dir)
		}
		name, prefix := "the run", ""
		if len(runs) > 1 {
			name, prefix = "the run in "+run.Dir, run.Dir+": "
		}
		r.noteCaveats(run, name)
		for _, warning := range run.RelevantWarnings() {
			r.Warnings = append(r.Warnings, prefix+warning)
		}
	}
	r.rules = map[bool]*rule{true: new(stopping), false: new(stopping)}
	return r
}

// mostCaveats is how many of a run's caveats the answer spells out.
const mostCaveats = 3

// noteCaveats has the answer say what a run's medians leave out, or that noise moved them.
func (r *Comparison) noteCaveats(run *Side, name string) {
	if !slices.ContainsFunc(r.Gate, relative) {
		return
	}
	cells := run.Cells
	var clauses []string
	for _, cell := range cells {
		for _, caveat := range cell.Caveats {
			if !cell.Control {
				clauses = append(clauses, fmt.Sprintf("in %s, %s", cell.Title, caveat))
			}
		}
	}
	if more := len(clauses) - mostCaveats; more > 0 {
		clauses = append(clauses[:mostCaveats], fmt.Sprintf("and %d more under Warnings", more))
	}
	if len(clauses) > 0 {
		r.Caveats = append(r.Caveats,
			fmt.Sprintf("The medians of %s leave something out: %s.", name, strings.Join(clauses, "; ")))
	}
	if slices.ContainsFunc(cells, func(c analysis.Cell) bool { return c.Disturbed != nil }) {
		r.Caveats = append(r.Caveats, fmt.Sprintf(
			"The machine was busy with other work during %s, which slows a costlier arm more.", name))
	}
}

func (r *Comparison) gap(format string, args ...any) {
	if gap := fmt.Sprintf(format, args...); !slices.Contains(r.Gaps, gap) {
		r.Gaps = append(r.Gaps, gap)
	}
}

// All yields every change with its pair.
func (r *Comparison) All(yield func(*Pair, *Change) bool) {
	for i := range r.Cells {
		for j := range r.Cells[i].Changes {
			if !yield(&r.Cells[i], &r.Cells[i].Changes[j]) {
				return
			}
		}
	}
}

// Deciding counts the changes that decide and have this verdict.
func (r *Comparison) Deciding(verdict Verdict) int {
	count := 0
	for _, change := range r.All {
		if change.Decides && change.Verdict == verdict {
			count++
		}
	}
	return count
}

// Verdict is the gravest of the changes that decide, or empty if none does.
func (p Pair) Verdict() Verdict {
	for _, verdict := range []Verdict{Worse, Undecided, Better, Same} {
		has := slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Decides && c.Verdict == verdict })
		if has || p.Unfit != "" && verdict == Undecided {
			return verdict
		}
	}
	return ""
}

// ErrOtherKind is why NewSide refuses a run that bench run did not make.
var ErrOtherKind = errors.New("is a capacity search or a calibration, which cannot be compared")

// The two ways for a comparison not to pass.
var (
	ErrRegression = errors.New("found a regression")
	ErrUndecided  = errors.New("cannot decide")
)

// Err is nil if the comparison passed, and otherwise wraps ErrRegression or ErrUndecided.
func (r *Comparison) Err() error {
	switch r.Verdict {
	case Worse:
		return ErrRegression
	case Undecided:
		return fmt.Errorf("%w at a threshold of %s", ErrUndecided, r.DescribeThresholds())
	}
	return nil
}
