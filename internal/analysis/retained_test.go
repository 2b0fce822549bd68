package analysis

import (
	"testing"

	"wirecost/internal/store/measure"
)

func TestOnlyGrowthThatGoesOnIsRetained(t *testing.T) {
	for name, c := range map[string]struct {
		kB   []int64
		want float64
	}{
		"a leak":                       {[]int64{1000, 1400, 1800, 2200}, 4000},
		"a leak in uneven pieces":      {[]int64{1000, 1300, 1800, 2200}, 4000},
		"a heap that takes one step":   {[]int64{1000, 1000, 9000, 9000}, 0},
		"a heap that reaches its size": {[]int64{1000, 9000, 11000, 11010}, 200},
		"a heap that is collected":     {[]int64{1000, 5000, 2000, 6000}, 0},
	} {
		p := &part{}
		for i, size := range c.kB {
			p.Held = append(p.Held, measure.Held{Operations: 100 * i, Bytes: 1000 * size})
		}
		if got := retainedBytes(p); got == nil || *got != c.want {
			t.Errorf("%s: got %s, want %g", name, RetainedBytes.Format(got), c.want)
		}
	}
}

func TestARareLeakOfHandlesCountsAndAPoolDoesNot(t *testing.T) {
	for name, c := range map[string]struct {
		files, threads [4]int64
		want           float64
	}{
		"a file in a hundred operations":   {files: [4]int64{5, 6, 6, 7}, want: 0.01},
		"a thread in a hundred operations": {threads: [4]int64{5, 5, 6, 7}, want: 0.01},
		"files that are opened once":       {files: [4]int64{5, 9, 9, 9}},
		"files that come and go":           {files: [4]int64{5, 7, 6, 7}},
		"a pool that fills":                {threads: [4]int64{1, 5, 6, 6}},
	} {
		p := &part{}
		for i, done := range []int{0, 67, 133, 200} {
			p.Held = append(p.Held,
				measure.Held{Operations: done, Handles: measure.Handles{Files: c.files[i], Threads: c.threads[i]}})
		}
		if got := retainedHandles(p); got == nil || *got != c.want {
			t.Errorf("%s: got %s, want %g", name, RetainedHandles.Format(got), c.want)
		}
	}
}
