// Package analysis turns a stored run into figures and findings. It is pure: it
// reads a Source, opens no file and lays nothing out.
//
// The work goes in four steps. The samples of one arm in one window are reduced
// to a part (part.go), which is paired with its baseline's part in the same
// window. Each metric in metrics.go is read from both, which gives a Round. The
// rounds of one arm under one condition make a Cell (celldata.go), whose
// intervals come from how its rounds scatter. Last, each rule in findings.go
// looks for a reason to distrust the figures.
//
// The subpackages compare and history judge the same Rounds, and capacity.go
// judges the same parts. The JSON form of a Summary is the public report. Times
// are in microseconds, and a nil pointer is a figure that was not measured.
package analysis

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"wirecost/internal/plan"
	"wirecost/internal/store"
)

// Confidence is that of every interval in a Summary.
const Confidence = 0.95

// reportFormat is the version of the JSON report.
const reportFormat = 1

// Source is a run as the store keeps it. A *store.Run is one.
type Source interface {
	// Contents returns the header, and the keys of the stored blocks by round and then by condition.
	Contents() (*store.Header, []store.Key)
	Block(store.Key) (store.Block, error)
	Complete() bool
}

// Summary is a whole run.
type Summary struct {
	Format   int  `json:"format"`
	Complete bool `json:"complete"`
	// Baseline is the first of Baselines, which are the arms that are paired with no other.
	Baseline  string   `json:"baseline"`
	Baselines []string `json:"-"`
	// Cells are in the order of the plan: by condition, then by arm. A cell
	// that an incomplete run never reached is left out.
	Cells   []Cell    `json:"cells"`
	Skipped []Skipped `json:"skipped"`
	// Warnings and Notes are the Findings as sentences, with like ones merged.
	Warnings []string  `json:"warnings"`
	Notes    []string  `json:"notes"`
	Findings []Finding `json:"findings"`

	// Survey is set in a run of bench survey, and has each of its servers.
	Survey []Surveyed `json:"survey,omitempty"`

	// Budgets has a result for each of the run's fixed limits.
	Budgets []BudgetResult `json:"budgets,omitempty"`

	Ladders     []Ladder     `json:"ladders"`
	PayloadFits []PayloadFit `json:"payload_fits"`
	Crossovers  []Crossover  `json:"crossovers"`
	// Runtimes is empty unless several runtimes have baselines of their own.
	Runtimes []RuntimeCost `json:"runtimes,omitempty"`

	Plan    string         `json:"plan"`
	Tool    string         `json:"tool"`
	Started time.Time      `json:"started"`
	Command []string       `json:"command"`
	Seed    uint64         `json:"seed"`
	Machine store.Machine  `json:"machine"`
	Cluster *store.Cluster `json:"cluster"`
	Servers []store.Server `json:"servers"`
	Header  *store.Header  `json:"-"`
}

// Skipped is a cell that its arm cannot do.
type Skipped struct {
	Place
	Reason string `json:"reason"`
}

// Of summarises a run. It holds the samples of one condition at a time.
func Of(run Source) (*Summary, error) {
	header, _ := run.Contents()
	if header.Search != nil {
		return nil, plan.Invalid(errors.New("this run is a capacity search, whose windows are at many rates; " +
			"bench report shows it as table, markdown, json or html"))
	}
	s := &Summary{
		Format: reportFormat, Complete: run.Complete(), Cells: []Cell{}, Skipped: []Skipped{}, Header: header,
		Plan: header.Plan.Name, Tool: header.Tool, Started: header.Started, Command: header.Command,
		Seed: header.Seed, Machine: header.Machine, Cluster: header.Cluster, Servers: header.Servers,
	}
	for i, arm := range header.Plan.Arms {
		if _, paired := header.Plan.BaselineOf(i); !paired {
			s.Baselines = append(s.Baselines, arm.Name)
		}
	}
	s.Baseline = s.Baselines[0]
	for _, cell := range header.Cells {
		if cell.Skip != "" {
			s.Skipped = append(s.Skipped, Skipped{placeOf(header, cell.Condition, cell.Arm), cell.Skip})
		}
	}
	var cellFindings []Finding
	for condition := range header.Plan.Conditions {
		cells, err := readCondition(run, condition)
		if err != nil {
			return nil, err
		}
		if header.Survey != nil {
			s.Survey = surveyOf(header, cells)
		}
		for _, c := range cells {
			for _, finding := range c.findings() {
				cellFindings = append(cellFindings, finding)
				if finding.Level == Warning {
					c.Warnings = append(c.Warnings, finding.sentence(""))
				}
			}
			s.Cells = append(s.Cells, c.Cell)
		}
	}
	s.Findings = append(s.findings(), cellFindings...)
	s.Warnings, s.Notes = sentences(s.Findings, Warning), sentences(s.Findings, Note)
	s.Ladders, s.PayloadFits, s.Crossovers = s.ladders(), s.payloadFits(), s.crossovers()
	s.Runtimes = s.runtimeCosts()
	return s, s.checkBudgets()
}

// Cell returns an arm's cell under a condition, or nil if it has none.
func (s *Summary) Cell(condition int, arm string) *Cell {
	for i := range s.Cells {
		if cell := &s.Cells[i]; cell.Condition == condition && cell.Arm == arm {
			return cell
		}
	}
	return nil
}

// ByCondition returns the cells of each condition that has any.
func (s *Summary) ByCondition() [][]*Cell {
	return GroupBy(s.cellsWhere(func(*Cell) bool { return true }), func(c *Cell) int { return c.Condition })
}

func (s *Summary) cellsWhere(keep func(*Cell) bool) []*Cell {
	var cells []*Cell
	for i := range s.Cells {
		if keep(&s.Cells[i]) {
			cells = append(cells, &s.Cells[i])
		}
	}
	return cells
}

// Verdict is nil if every operation gave the right result, and else says how many did not.
func (s *Summary) Verdict() error {
	if s.Survey != nil {
		return s.surveyVerdict()
	}
	if slices.ContainsFunc(s.Budgets, BudgetResult.allowsFailures) {
		return nil
	}
	var all Outcomes
	for _, cell := range s.Cells {
		all.add(cell.Outcomes)
		if cell.Reference != nil {
			all.add(*cell.Reference)
		}
	}
	switch {
	case all.Failed > 0 && all.Shed > 0:
		return fmt.Errorf("%d of %d operations failed and %d were shed", all.Failed, all.Offered, all.Shed)
	case all.Failed > 0:
		return fmt.Errorf("%d of %d operations failed", all.Failed, all.Offered)
	case all.Shed > 0:
		return fmt.Errorf("%d of %d operations were shed", all.Shed, all.Offered)
	}
	return nil
}

// StoredRounds returns the fewest and the most rounds that a cell has.
func (s *Summary) StoredRounds() (fewest, most int) {
	fewest = s.Header.Rounds()
	for _, cell := range s.Cells {
		fewest, most = min(fewest, cell.Rounds), max(most, cell.Rounds)
	}
	return fewest, most
}

// GroupBy groups the items that share a key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		i, known := index[key(item)]
		if !known {
			i, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// Distinct returns the items' keys, each once, in the order in which they first appear.
func Distinct[T any, K comparable](items []T, key func(T) K) (keys []K) {
	for _, same := range GroupBy(items, key) {
		keys = append(keys, key(same[0]))
	}
	return keys
}

// Filter returns a new slice of the items to keep.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
