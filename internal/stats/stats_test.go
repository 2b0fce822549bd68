package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-4*max(1, math.Abs(b)) }

func TestQuantile(t *testing.T) {
	for q, want := range map[float64]float64{0: 10, 0.5: 25, 0.9: 79, 1: 100} {
		if got := Quantile([]int64{10, 20, 30, 100}, q); !near(got, want) {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
	if got := Median([]float64(nil)); !math.IsNaN(got) {
		t.Errorf("the median of nothing is %v", got)
	}
}

func TestEstimateByHand(t *testing.T) {
	// Winsorised: 2 2 3 4 5 5, whose squares about the mean add up to 9.5.
	got := Estimate([]float64{900, 1, 2, 3, 4, 5}, 0.95)
	if got.Value != 3.5 || got.DF != 3 || !near(got.HalfWidth(), 3.18245*math.Sqrt(9.5/12)) {
		t.Errorf("got %+v", got)
	}
}

func TestTooFewRoundsRuleNothingOut(t *testing.T) {
	for _, got := range []Interval{
		Estimate(nil, 0.95), Estimate([]float64{5, 6}, 0.95), Difference([]float64{5, 6, 7}, []float64{1}, 0.95),
	} {
		if got.Bounded || !got.Holds(0) || got.RoundsFor(1) != MinRounds {
			t.Errorf("got %+v", got)
		}
	}
}

func TestEqualRoundsAreExact(t *testing.T) {
	same := slices.Repeat([]float64{0.1}, 7)
	if got := Estimate(same, 0.99); got.Low != 0.1 || got.High != 0.1 {
		t.Errorf("got %+v", got)
	}
	if got := Difference(same, same, 0.99); !got.Bounded || got.Low != 0 || got.High != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestProperties(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		values := make([]float64, MinRounds+r.IntN(40))
		moved := make([]float64, len(values))
		shift, scale := 1000*r.NormFloat64(), 0.1+10*r.Float64()
		for i := range values {
			values[i] = 50 * heavy(r)
			moved[len(moved)-1-i] = shift - scale*values[i]
		}
		before := slices.Clone(values)
		got, gotMoved := Estimate(values, 0.95), Estimate(moved, 0.95)
		half := got.RoundsFor(got.HalfWidth() / 2)
		sorted, q := slices.Sorted(slices.Values(values)), r.Float64()
		for property, holds := range map[string]bool{
			"leaves its input alone": slices.Equal(values, before),
			"follows shift, scale and order": near(gotMoved.Low, shift-scale*got.High) &&
				near(gotMoved.High, shift-scale*got.Low),
			"widens with confidence": got.At(0.99).Low < got.Low && got.At(0.99) == Estimate(values, 0.99),
			"difference is antisymmetric": near(Difference(values, moved, 0.9).Low,
				-Difference(moved, values, 0.9).High),
			"half the width takes more":  half > len(values) && half <= 4*len(values),
			"a wider goal takes no more": got.RoundsFor(2*got.HalfWidth()) == len(values),
			"no width cannot be had":     got.RoundsFor(0) == MaxRounds,
			"quantiles rise":             Quantile(sorted, q/2) <= Quantile(sorted, q),
		} {
			if !holds {
				t.Fatalf("%s: not for %v", property, values)
			}
		}
	}
}

func TestPooledEqualsMerged(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 500 {
		rounds := [][]int64{{r.Int64N(9)}, nil, nil, nil}
		spread := int64(2) << r.IntN(40)
		for range r.IntN(60) {
			i := r.IntN(len(rounds))
			rounds[i] = append(rounds[i], r.Int64N(spread)-spread/2)
			slices.Sort(rounds[i])
		}
		merged := slices.Sorted(slices.Values(slices.Concat(rounds...)))
		for _, q := range []float64{0, r.Float64(), 1} {
			if got, want := Pooled(rounds, q), Quantile(merged, q); got != want {
				t.Fatalf("quantile %v of %v is %v, want %v", q, rounds, got, want)
			}
		}
	}
}
