package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wirecost/arms"
	"wirecost/internal/analysis"
	"wirecost/internal/analysis/units"
)

// This file has the sentences of a run's answer that are about bytes, tokens and modes.

func wireBytes(c *analysis.Cell) float64 { return *c.Figure(analysis.Bytes) }

func resultLag(c *analysis.Cell) float64 { return *c.Figure(analysis.ResultLag) }

// addedBytes subtracts the sizes as they are printed, so that a reader gets the same.
func addedBytes(c, baseline *analysis.Cell) float64 {
	return math.Round(wireBytes(c)) - math.Round(wireBytes(baseline))
}

// bytes sets the arms' traffic against their baseline's.
func (v view) bytes(family []*analysis.Cell) string {
	first := v.first(family)
	if v.alone() {
		return "On the wire, one operation takes " + units.Bytes(wireBytes(first)) + "."
	}
	text := fmt.Sprintf("On the wire, %s takes %s", first.Arm, units.Bytes(wireBytes(first)))
	others := analysis.Filter(quotable(family), func(c *analysis.Cell) bool { return c != first })
	if len(others) > mostNamed {
		return text + ", and the others from " + span(others, wireBytes, units.Bytes) + "."
	}
	clauses := []string{text}
	for _, cell := range others {
		clauses = append(clauses, fmt.Sprintf("%s %s (%s)", cell.Arm, units.Bytes(wireBytes(cell)),
			units.Signed(units.Bytes, addedBytes(cell, first))))
	}
	return english.WordSeries(clauses, "and") + "."
}

// span gives the least and the most of a figure, each with its arm: "576 B (http) to 1,828 B (a2a)".
func span(cells []*analysis.Cell, figure func(*analysis.Cell) float64, format func(float64) string) string {
	byFigure := func(a, b *analysis.Cell) int { return cmp.Compare(figure(a), figure(b)) }
	least, most := slices.MinFunc(cells, byFigure), slices.MaxFunc(cells, byFigure)
	if low, high := format(figure(least)), format(figure(most)); low != high {
		return fmt.Sprintf("%s (%s) to %s (%s)", low, least.Arm, high, most.Arm)
	}
	if len(cells) > 1 {
		return format(figure(least)) + " in every arm"
	}
	return format(figure(least))
}

func tokens(cells []*analysis.Cell) string {
	cells = analysis.Filter(cells, func(c *analysis.Cell) bool { return c.Figure(analysis.Tokens) != nil })
	if len(cells) == 0 {
		return ""
	}
	return fmt.Sprintf("In a model's context, the results take an estimated %s.", span(cells,
		func(c *analysis.Cell) float64 { return *c.Figure(analysis.Tokens) },
		func(n float64) string { return units.Tokens.Format(n) + " tokens" }))
}

// payloadCost says what a larger payload costs, in the first mode that has several sizes.
func (v view) payloadCost() string {
	if len(v.PayloadFits) == 0 {
		return ""
	}
	var cells []*analysis.Cell
	perByte := map[*analysis.Cell]float64{}
	for _, fit := range v.PayloadFits {
		if cell := v.Cell(v.PayloadFits[0].Conditions[0], fit.Arm); cell != nil && fit.Conditions[0] == cell.Condition {
			cells, perByte[cell] = append(cells, cell), fit.PerByte
		}
	}
	return fmt.Sprintf("The payload goes out and comes back, and each further byte of it takes %s on the wire.",
		span(cells, func(c *analysis.Cell) float64 { return perByte[c] }, bytesPerByte))
}

func bytesPerByte(n float64) string { return fmt.Sprintf("%.2f B", n) }

// modes says which way to get a long job's result is cheapest, and what each costs but blocking.
func (v view) modes() string {
	cells := v.modeCells()
	if cells == nil || cells[0].Work == 0 {
		return ""
	}
	modes := analysis.GroupBy(cells, func(c *analysis.Cell) arms.Mode { return c.Mode })
	slices.SortStableFunc(modes,
		func(a, b []*analysis.Cell) int { return cmp.Compare(wireBytes(a[0]), wireBytes(b[0])) })
	texts := []string{fmt.Sprintf("For a job of %s, %s.", units.Micros(cells[0].Work), cheapestModes(modes))}
	for _, mode := range modes {
		if mode[0].Mode != arms.Blocking {
			texts = append(texts, v.modeCost(mode))
		}
	}
	return sentences(texts...)
}

// cheapestModes ranks the modes by their bytes, as far as every arm agrees. Each mode has a cell for each of its arms.
func cheapestModes(modes [][]*analysis.Cell) string {
	var ranked []string
	for i, mode := range modes {
		if slices.ContainsFunc(slices.Concat(modes[i+1:]...), func(later *analysis.Cell) bool {
			at := slices.IndexFunc(mode, func(c *analysis.Cell) bool { return c.Arm == later.Arm })
			return at >= 0 && wireBytes(later) <= wireBytes(mode[at])
		}) {
			break
		}
		ranked = append(ranked, string(mode[0].Mode))
	}
	if len(ranked) == 0 {
		return "the mode with the fewest bytes differs from arm to arm"
	}
	text := ranked[0] + " takes the fewest bytes in every arm that has it"
	if len(ranked) > 1 {
		text += ", then " + strings.Join(ranked[1:], ", then ")
	}
	return text
}

func (v view) modeCost(cells []*analysis.Cell) string {
	mode := capitalised(string(cells[0].Mode))
	if cells[0].Poll > 0 {
		mode += " every " + units.Micros(cells[0].Poll)
	}
	if slices.ContainsFunc(cells, v.PollsInStep) {
		return fmt.Sprintf("%s takes %s. Its lag here is not typical, since every job ends at about the same point "+
			"between two polls. Jobs of varied length wait half an interval on average.", mode,
			span(cells, wireBytes, units.Bytes))
	}
	text := fmt.Sprintf("%s takes %s, and the result comes %s after the job's end", mode,
		span(cells, wireBytes, units.Bytes), span(cells, resultLag, units.Micros))
	if len(cells) > 1 && !slices.ContainsFunc(cells, func(c *analysis.Cell) bool { return c.Overhead.Distinct() }) {
		text += ", a difference that may be noise"
	}
	return text + "."
}
