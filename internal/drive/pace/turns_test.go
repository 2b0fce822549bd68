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
