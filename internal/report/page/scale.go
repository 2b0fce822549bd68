package page

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"wirecost/internal/analysis/units"

	"github.com/dustin/go-humanize"
)

// scale maps an axis's values to shares of its length.
type scale struct {
	low, high  float64
	log, named bool
	ticks      []Tick
}

// newScale covers the finite values. An axis that would have to hide one of
// them to be logarithmic is linear instead.
func newScale(axis Axis, values []float64) scale {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !units.Finite(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	s := scale{low: slices.Min(values), high: slices.Max(values)}
	if axis.Zero {
		s.low, s.high = min(s.low, 0), max(s.high, 0)
	}
	s.log = axis.Log && s.low > 0
	if s.high-s.low <= 1e-9*math.Abs(s.high) {
		margin := cmp.Or(math.Abs(s.high)/10, 1)
		if s.high += margin; !axis.Zero {
			s.low -= margin
		}
	}
	switch {
	case len(axis.Ticks) > 0:
		s.adopt(axis.Ticks)
		if s.named = axis.Named; s.named { // each point stands in the middle of a column of its own
			s.low, s.high = s.ticks[0].Value-0.5, s.ticks[len(s.ticks)-1].Value+0.5
		}
	case s.log:
		s.logTicks()
	default:
		s.linearTicks(!slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(v) }))
	}
	return s
}

func (s *scale) add(tick Tick) {
	s.ticks = append(s.ticks, tick)
	s.low, s.high = min(s.low, tick.Value), max(s.high, tick.Value)
}

func (s *scale) adopt(ticks []Tick) {
	for _, tick := range ticks {
		if units.Finite(tick.Value) && (!s.log || tick.Value > 0) {
			s.add(tick)
		}
	}
	slices.SortFunc(s.ticks, func(a, b Tick) int { return cmp.Compare(a.Value, b.Value) })
}

// linearTicks steps by 1, 2 or 5 times a power of ten, and by no less than one through whole numbers.
func (s *scale) linearTicks(whole bool) {
	const mostSteps = 6
	least := s.high/mostSteps - s.low/mostSteps
	if whole {
		least = max(least, 1)
	}
	step := roundNumber(roundIndex(least, math.Ceil))
	// A value just past a tick does not earn a whole step.
	const overhang = 0.3
	for n := math.Floor(s.low/step + overhang); n <= math.Ceil(s.high/step-overhang); n++ {
		s.add(numberTick(n * step))
	}
}

// logTicks marks 1, 2 and 5 in each decade, or only the decades if there are many.
func (s *scale) logTicks() {
	first, last, stride := roundIndex(s.low, math.Floor), roundIndex(s.high, math.Ceil), 1.0
	if last-first > 7 {
		s.low, s.high = roundNumber(first), roundNumber(last)
		first, stride = 3*math.Ceil(first/3), 3
	}
	for index := first; index <= last; index += stride {
		s.add(numberTick(roundNumber(index)))
	}
}

// roundNumber counts through 1, 2, 5, 10, 20…, with index zero at 1.
func roundNumber(index float64) float64 {
	decade := math.Floor(index / 3)
	return []float64{1, 2, 5}[int(index-3*decade)] * math.Pow(10, decade)
}

// roundIndex finds the round number below or above a positive value.
func roundIndex(value float64, toward func(float64) float64) float64 {
	index := 3*math.Floor(math.Log10(value)) - 1
	for roundNumber(index+1) <= value {
		index++
	}
	return index + toward((value-roundNumber(index))/(roundNumber(index+1)-roundNumber(index)))
}

func numberTick(value float64) Tick {
	// Twelve digits drop the error of binary fractions, as in 3 × 0.1.
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value+0, 'g', 12, 64), 64)
	return Tick{value, humanize.Commaf(value)}
}

// share is zero at the axis's start and one at its end, and never outside.
func (s scale) share(value float64) float64 {
	value = min(max(value, s.low), s.high)
	if s.log {
		return math.Log(value/s.low) / math.Log(s.high/s.low)
	}
	return (value - s.low) / (s.high - s.low)
}

// legible says which ticks have room for their label on an axis of that many
// pixels. It keeps an even stride, and a tick at zero or the last of those that name points.
func (s scale) legible(pixels float64, size func(Tick) float64, among []Tick) []Tick {
	anchor := max(0, slices.IndexFunc(among, func(t Tick) bool { return t.Value == 0 }))
	if s.named {
		anchor = len(among) - 1
	}
	for stride := 1; ; stride++ {
		var kept []Tick
		fits := true
		for i := anchor % stride; i < len(among) && fits; i += stride {
			if last := len(kept) - 1; last >= 0 {
				room := pixels * (s.share(among[i].Value) - s.share(kept[last].Value))
				fits = room >= (size(among[i])+size(kept[last]))/2
			}
			kept = append(kept, among[i])
		}
		if fits {
			return kept
		}
	}
}
