// Package analysis reduces a stored run to the figures that every report shows,
// and says where it doubts them.
//
// The JSON form of a Summary is the public report. Times are in microseconds,
// and a nil pointer is a figure that was not measured.
package analysis

import (
	"fmt"
	"time"

	"wirecost/internal/store"
)

// Confidence is that of every interval in a Summary.
const Confidence = 0.95

// reportFormat is the version of the JSON report.
const reportFormat = 1

// Summary is a whole run.
type Summary struct {
	Format   int    `json:"format"`
	Complete bool   `json:"complete"`
	Baseline string `json:"baseline"`
	// Cells are in the order of the plan: by condition, then by arm. A cell
	// that an incomplete run never reached is left out.
	Cells   []Cell    `json:"cells"`
	Skipped []Skipped `json:"skipped"`
	// Warnings and Notes are the Findings as sentences, with like ones merged.
	Warnings []string  `json:"warnings"`
	Notes    []string  `json:"notes"`
	Findings []Finding `json:"findings"`

	Ladders     []Ladder     `json:"ladders"`
	PayloadFits []PayloadFit `json:"payload_fits"`
	Crossovers  []Crossover  `json:"crossovers"`

	Plan    string         `json:"plan"`
	Tool    string         `json:"tool"`
	Started time.Time      `json:"started"`
	Command []string       `json:"command"`
	Seed    uint64         `json:"seed"`
	Machine store.Machine  `json:"machine"`
	Cluster *store.Cluster `json:"cluster"`
	Servers []store.Server `json:"servers"`
}

// Skipped is a cell that its arm cannot do.
type Skipped struct {
	Place
	Reason string `json:"reason"`
}

// Of summarises a run. It holds the samples of one condition at a time.
func Of(run *store.Run) (*Summary, error) {
	header := &run.Header
	s := &Summary{
		Format: reportFormat, Complete: run.Complete(), Baseline: header.Plan.Arms[0].Name,
		Cells: []Cell{}, Skipped: []Skipped{}, Findings: []Finding{},
		Plan: header.Plan.Name, Tool: header.Tool, Started: header.Started, Command: header.Command,
		Seed: header.Seed, Machine: header.Machine, Cluster: header.Cluster, Servers: header.Servers,
	}
	var cellFindings []Finding
	for condition := range header.Plan.Conditions {
		tallies, skipped, err := tallyCondition(run, condition)
		if err != nil {
			return nil, err
		}
		s.Skipped = append(s.Skipped, skipped...)
		for _, t := range tallies {
			cell := t.cell()
			for _, finding := range t.doubts(&cell) {
				cellFindings = append(cellFindings, finding)
				if finding.Level == Warning {
					cell.Warnings = append(cell.Warnings, finding.text(finding.Message))
				}
			}
			s.Cells = append(s.Cells, cell)
		}
	}
	s.Findings = append(append(s.Findings, s.runFindings(run)...), cellFindings...)
	s.Warnings, s.Notes = sentences(s.Findings, Warning), sentences(s.Findings, Note)
	s.Ladders, s.PayloadFits, s.Crossovers = s.ladders(&header.Plan), s.payloadFits(), s.crossovers()
	return s, nil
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
	return groupBy(s.cellsWhere(func(*Cell) bool { return true }), func(c *Cell) int { return c.Condition })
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

// groupBy keeps the order in which keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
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

// Verdict is nil if every operation gave the right result, and else says how many did not.
func (s *Summary) Verdict() error {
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
