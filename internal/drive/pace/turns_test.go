package pace

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestASerialLoadTakesTurnsOneCallAtATime(t *testing.T) {
	var busy atomic.Int64
	var order []int
	var targets []Target
	for i := range 3 {
		targets = append(targets, after(func() {
			if busy.Add(1) > 1 {
				t.Error("two calls were in flight")
			}
			order = append(order, i)
			runtime.Gosched()
			busy.Add(-1)
		}))
	}
	load := blocking(0, 1, 0, 0)
	load.Serial, load.Turns = true, 300
	record, err := Window(t.Context(), load, targets, time.Time{})
	if err != nil || len(order) != 900 || record.Offered != 300 {
		t.Fatalf("%d calls in %d turns: %v", len(order), record.Offered, err)
	}
	orders := map[[3]int]bool{}
	for turn := range slices.Chunk(order, 3) {
		if orders[[3]int(turn)] = true; !slices.Equal(slices.Sorted(slices.Values(turn)), []int{0, 1, 2}) {
			t.Fatalf("a turn went to %v", turn)
		}
	}
	if len(orders) != 6 {
		t.Errorf("the targets came in %d of the 6 orders", len(orders))
	}
}

func TestABurstsCallsOverlapAndOnlyItsFirstIsSlow(t *testing.T) {
	const size = 4
	var arrived [2]atomic.Int64
	var targets []Target
	for i := range arrived {
		targets = append(targets, after(func() {
			// No call returns until its whole burst has arrived.
			whole := (arrived[i].Add(1) + size - 1) / size * size
			for limit := time.Now().Add(10 * time.Second); arrived[i].Load() < whole; runtime.Gosched() {
				if time.Now().After(limit) {
					t.Error("a call was alone")
					return
				}
			}
		}))
	}
	load := blocking(0, size, 0, 0)
	load.Serial, load.Burst, load.Turns, load.Work = true, size, 3, time.Millisecond
	record, err := Window(t.Context(), load, targets, time.Time{})
	if err != nil || arrived[0].Load() != 3*size || arrived[1].Load() != 3*size {
		t.Fatalf("%d and %d calls: %v", arrived[0].Load(), arrived[1].Load(), err)
	}
	for seq, sample := range record.Targets[0].Samples {
		if sample.Seq != seq || (sample.Work > 0) != (seq%size == 0) {
			t.Errorf("operation %d is %+v", seq, sample)
		}
	}
}
