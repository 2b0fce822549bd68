package tokens

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// The counts are those of OpenAI's published examples for o200k_base.
func TestCountUsesO200kBase(t *testing.T) {
	for text, want := range map[string]int{
		"": 0, "antidisestablishmentarianism": 6, "2 + 2 = 4": 7, "お誕生日おめでとう": 8,
	} {
		if got := Count(text); got != want {
			t.Errorf("Count(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestSampleEstimatesTheTotal(t *testing.T) {
	prose := func(words int) string { return strings.Repeat("the quick brown fox ", words/4) }
	digits := func(count int) string { return strings.Repeat("1,2,3,4,", count/4) }
	for _, test := range []struct {
		name      string
		count     int
		text      func(i int) string
		tolerance float64
	}{
		{"none", 3, func(int) string { return "" }, 0},
		{"few", sampleSize, func(i int) string { return prose(4*i) + digits(40) }, 0},
		{"mostly empty", 1000, func(i int) string { return []string{"a result", ""}[min(i%100, 1)] }, 0},
		{"growing", 500, func(i int) string { return fmt.Sprint(i, prose(40+i)) }, 0.02},
		{"long, and denser at its end", 1, func(int) string { return prose(40_000) + digits(100_000) }, 0.02},
		{"only the first are dense", 2000, func(i int) string {
			return []string{digits(40), prose(16)}[min(i/sampleSize, 1)]
		}, 0.25},
	} {
		var sample Sample
		want := 0.0
		for i := range test.count {
			sample.Add(test.text(i))
			want += float64(Count(test.text(i)))
		}
		if got := sample.Total(); !(math.Abs(got-want) <= test.tolerance*want+1e-6) {
			t.Errorf("%s: estimated %.1f tokens, counted %.0f", test.name, got, want)
		}
	}
}

func TestSampleKeepsLittle(t *testing.T) {
	var sample Sample
	large := strings.Repeat("word ", 1<<20)
	for range 1000 {
		sample.Add(large)
	}
	held := 0
	for _, kept := range sample.kept {
		held += len(kept.forms[0].text)
	}
	if held > 256<<10 {
		t.Errorf("the sample holds %d bytes", held)
	}
}
