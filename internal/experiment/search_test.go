package experiment

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func TestSearchEndsJustUnderTheTrueRate(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		truth, guess := rapid.Float64Range(1, 2e5).Draw(t, "truth"), rapid.Float64Range(1, 1e5).Draw(t, "guess")
		tries := 0
		got, _ := search(guess, 1.08, 4, 1e5, func(rate float64) (bool, error) {
			if tries++; rate < 4 || rate > 1e5 || tries > 25 {
				t.Fatalf("try %d is at %v", tries, rate)
			}
			return rate <= truth, nil
		})
		if want := min(truth, 1e5); (truth < 4 && got != 0) ||
			(truth >= 4 && (got > want || got*searchPrecision < want)) {
			t.Fatalf("got %v", got)
		}
	})
}
